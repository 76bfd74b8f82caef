//! Auto-encoders on bars in one of three colour planes.

use cipae::{Config, Decoder, Error, Schedule, labelled, quietly};
use ip_core::{Gaussians, Memory, Query};
use ip_prob::Labels;
use ndarray::{Array2, Axis, array, s};

/// Colour images of 2 x 5 pixels.
fn images() -> (Array2<f32>, Labels) {
    let pixel = |(row, value): (usize, usize)| {
        if value / 10 == row % 3 {
            0.8 + 0.2 * ((row + value) as f32).sin()
        } else {
            0.0
        }
    };
    (
        Array2::from_shape_fn((192, 30), pixel),
        Labels::new((0..192).map(|row| row % 3).collect(), 3).unwrap(),
    )
}

fn small(config: Config) -> Config {
    let schedule = Schedule {
        epochs: Some(60),
        learning_rate: 0.01,
        ..config.schedule.clone()
    };
    Config {
        hidden: vec![16],
        latent: 2,
        memory: 128,
        schedule,
        ..config
    }
}

fn mean_error(rebuilt: Array2<f32>, images: &Array2<f32>) -> f32 {
    (rebuilt - images).abs().mean().unwrap()
}

#[test]
fn each_auto_encoder_rebuilds_its_images_and_separates_their_classes() {
    let (images, labels) = images();
    for config in [small(Config::default()), small(Config::paper())] {
        let model = config.fit(&images, &mut quietly).unwrap();
        let vae = config.fit_vae(&images, &mut quietly).unwrap();
        // The mean image is off by 0.36.
        assert!(mean_error(model.reconstruct(&images).unwrap(), &images) < 0.1);
        assert!(mean_error(vae.reconstruct(&images).unwrap(), &images) < 0.1);
        for (encoder, memory) in [
            (model.encoder, model.decoder.into_memory()),
            (vae.encoder, vae.memory),
        ] {
            let codes = ip_nn::encode_all(&encoder, &images).unwrap();
            let found = labelled(memory, &labels)
                .unwrap()
                .posterior(&Query::at(codes.slice(s![.., ..2])))
                .unwrap();
            assert!((0..192).all(|row| found.values[[row, row % 3]].exp() > 0.5));
        }
    }
}

#[test]
fn a_reconstruction_does_not_depend_on_its_batch() {
    let images = images().0;
    let model = small(Config::paper()).fit(&images, &mut quietly).unwrap();
    let all = model.reconstruct(&images).unwrap();
    let rows = [191, 5];
    assert_eq!(
        model.reconstruct(&images.select(Axis(0), &rows)).unwrap(),
        all.select(Axis(0), &rows)
    );
    assert_eq!(
        model
            .reconstruct(&images.select(Axis(0), &[]))
            .unwrap()
            .dim(),
        (0, 30)
    );
}

#[test]
fn a_subspace_averages_over_the_other_dimensions() {
    let corners = array![[-9.0, -9.0], [-9.0, 9.0], [9.0, -9.0], [9.0, 9.0]];
    let log_vars = Array2::zeros((4, 2));
    let memory = Memory::new(
        Gaussians::new(corners.view(), log_vars.view()).unwrap(),
        Labels::new(vec![0; 4], 1).unwrap(),
    );
    let decoder = Decoder::new(memory.unwrap(), &Array2::<f32>::eye(4)).unwrap();
    assert!(
        mean_error(
            decoder.decode_plane(&[-9.0, 9.0], &[-9.0, 9.0]).unwrap(),
            &Array2::eye(4).select(Axis(0), &[1, 3, 0, 2])
        ) < 1e-6
    );
    let second = decoder.subspace(&[1]).unwrap();
    assert!(
        mean_error(
            second.decode_line(&[9.0]).unwrap(),
            &array![[0.0, 0.5, 0.0, 0.5]]
        ) < 1e-6
    );
    let identity = ip_nn::Mlp::from_layers(&[ip_nn::Layer {
        weights: Array2::eye(4),
        bias: ndarray::Array1::zeros(4),
    }]);
    let rebuilt = second
        .reconstruct(&identity.unwrap(), &array![[9.0f32, -9.0, 0.0, 0.0]])
        .unwrap();
    assert!(mean_error(rebuilt, &array![[0.5, 0.0, 0.5, 0.0]]) < 1e-6);
    assert!(
        decoder.subspace(&[2]).is_err()
            && Decoder::new(decoder.into_memory(), &Array2::<f32>::eye(3)).is_err()
    );
}

#[test]
fn a_value_that_is_no_pixel_is_named() {
    let mut images = images().0;
    images[[7, 2]] = 255.0;
    let error = small(Config::default())
        .fit(&images, &mut quietly)
        .unwrap_err();
    assert!(
        matches!(
            error,
            Error::NotAPixel {
                row: 8,
                column: 3,
                value: 255.0
            }
        ),
        "{error}"
    );
}
