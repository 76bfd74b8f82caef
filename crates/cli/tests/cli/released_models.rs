//! Files in `models/` were written by released versions, and are never regenerated. Each has beside
//! it what that version's `evaluate --json` gave on the file named by `data`, or on `mfeat-mor:test`.

use std::fs;
use std::path::Path;

use crate::Sandbox;

#[test]
fn every_released_model_still_opens_and_predicts_the_same() {
    let sandbox = Sandbox::new();
    let mut checked = 0;
    for entry in
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/models")).unwrap()
    {
        let path = entry.unwrap().path();
        if path
            .extension()
            .is_some_and(|extension| extension == "safetensors")
        {
            fs::copy(&path, sandbox.path("m")).unwrap();
            let then: serde_json::Value =
                serde_json::from_slice(&fs::read(path.with_extension("json")).unwrap()).unwrap();
            let data = then["data"].as_str().inspect(|name| {
                assert!(fs::copy(path.with_file_name(name), sandbox.path(name)).is_ok())
            });
            let now = sandbox.json(&format!(
                "evaluate m {} --json",
                data.unwrap_or("mfeat-mor:test")
            ));
            let figures = match then.get("rmse") {
                Some(_) => [("rmse", 1e-3), ("crps", 1e-2)],
                None => [("accuracy", 1.5e-3), ("probability_accuracy", 1e-5)],
            };
            for (figure, tolerance) in figures {
                assert!(
                    (now[figure].as_f64().unwrap() - then[figure].as_f64().unwrap()).abs()
                        < tolerance,
                    "{path:?}: {now}"
                );
            }
            checked += 1;
        }
    }
    assert!(checked >= 18);
}
