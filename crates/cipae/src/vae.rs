//! The baseline: a variational auto-encoder with the paper's regulariser.

use ip_core::{Gaussians, Memory};
use ip_nn::{
    Error, Learner, Loss, Mlp, MlpLearner, Observer, Rng, Stream, Window, encode_all, losses, train,
};
use ip_prob::Inputs;
use ip_prob::simd::{exp_in_place, ln_in_place};
use ndarray::{Array2, ArrayView2, Zip, s};
use rand::RngExt;

use crate::config::Config;
use crate::fit::{Examples, one_class};
use crate::pixels;

/// A logit counts as at most this large, so that a settled pixel's gradient is no slow denormal.
const MAX_LOGIT: f32 = 25.0;

/// A fitted VAE.
#[derive(Debug)]
pub struct Vae {
    /// Gives `latent` means and then `latent` log-variances a row.
    pub encoder: Mlp,
    /// Gives each pixel's logit.
    pub decoder: Mlp,
    /// Training rows, kept only to be [`labelled`](crate::labelled).
    pub memory: Memory,
}

impl Vae {
    /// The image at each latent point.
    ///
    /// # Errors
    /// If the points have another number of dimensions, or are not finite.
    pub fn decode(&self, points: ArrayView2<f32>) -> Result<Array2<f32>, Error> {
        Ok(encode_all(&self.decoder, &points)?.mapv_into(|logit| 1.0 / (1.0 + (-logit).exp())))
    }

    /// The image at each input's latent mean.
    ///
    /// # Errors
    /// If there are no inputs, or they do not fit the encoder or are not finite.
    pub fn reconstruct(&self, inputs: &dyn Inputs) -> Result<Array2<f32>, Error> {
        let encoded = encode_all(&self.encoder, inputs)?;
        self.decode(Gaussians::from_halves(encoded.view())?.means())
    }
}

impl Config {
    /// Trains a VAE with one draw an image. Of the memory's settings it uses `memory` and `keep`.
    /// Its decoder stays on the CPU.
    ///
    /// # Errors
    /// As [`Config::fit`].
    pub fn fit_vae<'a>(
        &self,
        examples: impl Into<Examples<'a>>,
        observer: &mut Observer,
    ) -> Result<Vae, Error> {
        let examples = examples.into();
        examples.check()?;
        self.check_for(examples.images.row_count(), 1)?;
        let rng = &mut self.schedule.rng(Stream::Weights);
        let mirrored = Vec::from_iter(self.hidden.iter().rev().copied());
        let mut encoder = Mlp::new(examples.inputs.width(), &self.hidden, 2 * self.latent, rng)?;
        let mut decoder = Mlp::new(self.latent, &mirrored, examples.images.width(), rng)?;
        encoder.move_to(self.schedule.device)?;
        let mut head = VaeHead::new(self, examples.images, &mut decoder);
        train(
            &mut encoder,
            &mut head,
            examples.inputs,
            &self.schedule,
            observer,
        )?;
        let memory = self.finish_memory(head.window.into_memory(), &encoder, examples)?;
        Ok(Vae {
            encoder,
            decoder,
            memory,
        })
    }
}

struct VaeHead<'a> {
    config: &'a Config,
    images: &'a dyn Inputs,
    decoder: MlpLearner<'a>,
    window: Window,
    rng: Rng,
}

impl<'a> VaeHead<'a> {
    fn new(config: &'a Config, images: &'a dyn Inputs, decoder: &'a mut Mlp) -> Self {
        let rng = config.schedule.rng(Stream::Noise);
        Self {
            config,
            images,
            decoder: MlpLearner::new(decoder),
            window: config.window(),
            rng,
        }
    }
}

impl ip_nn::Head for VaeHead<'_> {
    fn loss(&mut self, encoded: ArrayView2<f32>, rows: &[usize]) -> Result<Loss, Error> {
        let Config {
            latent,
            beta,
            gamma,
            ..
        } = self.config;
        self.window.remember(encoded, one_class(rows.len()), rows)?;
        let mut loss = losses::regulariser(encoded, *beta, gamma)?;
        let codes = Gaussians::from_halves(encoded)?;
        let jitter = codes.log_vars().mapv(|log_var| {
            (0.5 * log_var).exp() * self.rng.sample::<f32, _>(rand_distr::StandardNormal)
        });
        let points = &codes.means() + &jitter;
        let whole_batch = Vec::from_iter(0..rows.len());
        let logits = self.decoder.forward(&points, &whole_batch)?;
        let main = logit_cross_entropy(&logits, &pixels::read(self.images, rows)?);
        self.decoder.backward(main.gradient.view())?;
        let by_point = self
            .decoder
            .input_gradient()
            .expect("after a backward pass");
        loss.gradient
            .slice_mut(s![.., ..*latent])
            .scaled_add(1.0, &by_point);
        loss.gradient
            .slice_mut(s![.., *latent..])
            .scaled_add(0.5, &(by_point * jitter));
        loss.value += main.value;
        Ok(loss)
    }

    fn update(&mut self, learning_rate: f32) {
        self.decoder.step(learning_rate);
    }
}

/// The mean binary cross-entropy, in a form that no logit overflows.
fn logit_cross_entropy(logits: &Array2<f32>, images: &Array2<f32>) -> Loss {
    let share = 1.0 / images.len() as f32;
    let mut odds = logits.mapv(|logit| -logit.abs().min(MAX_LOGIT));
    exp_in_place(odds.as_slice_mut().expect("standard layout"));
    let mut terms = &odds + 1.0;
    let gradient =
        Zip::from(logits)
            .and(&odds)
            .and(images)
            .map_collect(|&logit, &odds, &wanted| {
                let lit_odds = if logit > 0.0 { 1.0 } else { odds };
                let probability = lit_odds / (1.0 + odds);
                share * (probability - wanted)
            });
    ln_in_place(terms.as_slice_mut().expect("standard layout"));
    Zip::from(&mut terms)
        .and(logits)
        .and(images)
        .for_each(|term, &logit, &wanted| *term += logit.max(0.0) - logit * wanted);
    Loss {
        value: share * terms.sum(),
        gradient,
    }
}

#[cfg(test)]
mod tests {
    use ip_nn::Head as _;

    use super::*;

    /// Each head starts afresh, so it draws the same noise every time.
    #[test]
    fn both_heads_match_finite_differences() {
        let wave = |scale: f32| {
            move |(row, column): (usize, usize)| ((row * 5 + column * 3) as f32 * scale).sin()
        };
        // Wider than one band of the kernel.
        let images =
            Array2::from_shape_fn((6, 1100), wave(0.7)).mapv(|value| value.max(0.0) * 0.9 + 0.05);
        let encoded = Array2::from_shape_fn((6, 4), wave(1.3));
        let rows = Vec::from_iter(0..6);
        let config = Config {
            latent: 2,
            beta: 0.01,
            ..Config::default()
        };
        let mut decoder = Mlp::uniform(
            2,
            &[],
            1100,
            Some(1.0),
            &mut config.schedule.rng(Stream::Weights),
        )
        .unwrap();
        for vae in [false, true] {
            let mut loss = |encoded: &Array2<f32>| match vae {
                true => VaeHead::new(&config, &images, &mut decoder)
                    .loss(encoded.view(), &rows)
                    .unwrap(),
                false => crate::Head::new(&config, &images)
                    .unwrap()
                    .loss(encoded.view(), &rows)
                    .unwrap(),
            };
            for (place, &slope) in loss(&encoded).gradient.indexed_iter() {
                let [up, down] = [0.02, -0.02].map(|by| {
                    let mut moved = encoded.clone();
                    moved[place] += by;
                    loss(&moved).value
                });
                assert!(
                    ((up - down) / 0.04 - slope).abs() < 1e-4 + 0.01 * slope.abs(),
                    "{vae} {place:?}: {slope}"
                );
            }
        }
    }
}
