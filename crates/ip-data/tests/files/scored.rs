use crate::*;

fn score(text: &str, label: &str) -> Result<ip_data::Scored, String> {
    with_file(text, |path| {
        ip_data::read_predictions(path, Some(label), true, &mut |_| {})
    })
}

#[test]
fn tiny_probabilities_guards_and_renamed_labels_survive() {
    let scored = score(
        "row;prediction;p_=a;p_1.0;true_prediction\n1;x;1;5,0759588975e-435;'=a\n2;x;0;1;1\n",
        "prediction",
    )
    .unwrap();
    assert!(
        (scored.log_probabilities.view()[[0, 1]] + 1000.0).abs() < 1e-9
            && scored.log_probabilities.view()[[1, 0]] == f64::NEG_INFINITY
    );
    assert!(
        scored.classes == ["=a", "1"]
            && scored
                .labels
                .unwrap()
                .among(&scored.classes)
                .unwrap()
                .indices()
                == [0, 1]
    );
}

#[test]
fn rows_must_sum_to_one_within_their_rounding() {
    assert!(score("p_a,p_b,p_c,y\n0.33,0.33,0.33,a\n", "y").is_ok());
    assert_fails(
        score(
            "p_a,p_b,p_c,y\n0.3333,0.3333,0.3333,a\n\n0.33,0.33,0.33,a\n",
            "y",
        ),
        "data row 2 (line 4) sum to 0.9900",
    );
    assert_fails(
        score("p_a,p_b,y\n0.5,0.6,a\n", "y"),
        "data row 1 (line 2) sum to 1.1000",
    );
    assert_fails(
        score("p_a,p_b,y\n1.5,-0.5,a\n", "y"),
        "line 2, column 2 (`p_b`): `-0.5` is not a probability",
    );
    assert_fails(
        score("p_a,p_b,y\n1,,a\n", "y"),
        "an empty cell is not a probability",
    );
    assert_fails(score("a,b,y\n1,0,a\n", "y"), "called p_<class>");
}
