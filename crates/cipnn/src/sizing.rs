//! Sizing a recipe for a number of classes or of latent dimensions.

use ip_nn::Keep;

use crate::config::Config;
use crate::growth::Growth;
use crate::runs;

impl Config {
    /// The same settings with so many latent dimensions. Heavy tails keep their degrees of freedom,
    /// or gain one where that keeps the kernel's exponent whole.
    #[must_use]
    pub fn with_latent(&self, latent: usize) -> Self {
        let mut config = Self {
            latent,
            ..self.clone()
        };
        if self.kappa != 0.0 && latent != self.latent {
            // The exponent, -1 / kappa, is half of the dimensions and the degrees of freedom.
            let rise = ((latent as f64 - self.latent as f64) / 2.0).ceil();
            config.kappa = -1.0 / (rise - 1.0 / self.kappa);
        }
        config
    }

    /// The settings for so many classes, under [`Config::growth`].
    #[must_use]
    pub fn for_classes(&self, classes: usize) -> Self {
        let Growth {
            most_latent,
            units_a_dimension,
            kept_a_class,
        } = self.growth;
        let mut config = self.with_latent(self.latent.max(classes.min(most_latent)));
        for width in &mut config.hidden {
            *width = (*width).max(units_a_dimension.saturating_mul(config.latent));
        }
        if units_a_dimension > 0 && runs::are_needed(classes, config.latent) {
            // Without the anchor, depth and dropout blur the distances that tell classes apart.
            config.hidden.truncate(1);
            if let Some(table) = &mut config.table {
                table.dropout = 0.0;
            }
        }
        if let Keep::Rows(rows) = &mut config.keep
            && kept_a_class > 0
        {
            *rows = (*rows).min(kept_a_class.saturating_mul(classes));
        }
        config
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_classes_get_more_room_and_the_same_tails() {
        let freedom = |config: &Config| -2.0 / config.kappa - config.latent as f64;
        let recipe = Config::for_mixed_tables();
        for (classes, latent, hidden, kept) in [
            (2, 8, vec![96, 64], 1000),
            (26, 26, vec![156, 156], 10_000),
            (1000, 32, vec![192], 10_000),
        ] {
            let config = recipe.for_classes(classes);
            assert!((freedom(&config) - 4.0).abs() < 1e-9);
            assert_eq!(
                (config.latent, config.hidden, config.keep),
                (latent, hidden, Keep::Rows(kept))
            );
        }
        for (latent, expected) in [(1, 5.0), (2, 4.0), (101, 5.0), (10_000, 4.0)] {
            let config = recipe.with_latent(latent);
            assert!((freedom(&config) - expected).abs() < 1e-6);
            config.check().unwrap();
        }
        assert_eq!(Config::paper().for_classes(1000), Config::paper());
    }
}
