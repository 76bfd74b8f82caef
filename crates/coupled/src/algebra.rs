//! The coupled functions of Eqs. 4 and 5. Each is the ordinary one at `kappa = 0`, and accurate
//! near it. Arguments outside a function's domain give NaN, as in the standard library.

/// Whether kappa is so small that no double could show its effect.
fn uncoupled(kappa: f64) -> bool {
    kappa.abs() < 1e-200
}

/// `max(0, 1 + kappa x)^(1 / kappa)`. Past the cut-off it is 0 for a positive kappa, and
/// infinite for a negative one.
pub fn exp(x: f64, kappa: f64) -> f64 {
    log_exp(x, kappa).exp()
}

/// The natural logarithm of [`exp`], which does not underflow.
pub fn log_exp(x: f64, kappa: f64) -> f64 {
    match kappa * x {
        _ if uncoupled(kappa) => x,
        small if small.abs() < 1e-17 => x,
        // Near the cut-off, rounding the product first would lose what is left of the base.
        product if product < -0.5 => kappa.mul_add(x, 1.0).max(0.0).ln() / kappa,
        f64::INFINITY => (kappa.abs().ln() + x.abs().ln()) / kappa,
        product => product.ln_1p() / kappa,
    }
}

/// `(x^kappa - 1) / kappa`, the inverse of [`exp`].
pub fn ln(x: f64, kappa: f64) -> f64 {
    ln_from_log(x.ln(), kappa)
}

/// [`ln`] of the number whose natural logarithm is given.
pub fn ln_from_log(log_x: f64, kappa: f64) -> f64 {
    if uncoupled(kappa) {
        log_x
    } else {
        (kappa * log_x).exp_m1() / kappa
    }
}

/// `x + y + kappa x y`: what turns [`ln`] of two numbers into that of their product.
pub fn sum(x: f64, y: f64, kappa: f64) -> f64 {
    x + y + kappa * x * y
}

/// `(x - y) / (1 + kappa y)`, the inverse of [`sum`].
pub fn subtract(x: f64, y: f64, kappa: f64) -> f64 {
    (x - y) / kappa.mul_add(y, 1.0)
}

/// [`exp`] of the sum of the factors' [`ln`].
pub fn product(factors: &[f64], kappa: f64) -> f64 {
    log_product(factors.iter().map(|factor| factor.ln()), kappa).exp()
}

/// [`product`] from and to natural logarithms, for factors or results beyond a double's range.
pub fn log_product(log_factors: impl Iterator<Item = f64> + Clone, kappa: f64) -> f64 {
    let count = log_factors.clone().count() as f64;
    log_combination(
        log_factors.map(|log_factor| (1.0, log_factor)),
        count,
        kappa,
    )
}

/// The inverse of [`product`]: [`exp`] of the difference of the [`ln`].
pub fn divide(x: f64, y: f64, kappa: f64) -> f64 {
    log_combination([(1.0, x.ln()), (-1.0, y.ln())].into_iter(), 0.0, kappa).exp()
}

/// [`exp`] of `exponent` times [`ln`]: the [`product`] of that many copies of `x`.
pub fn power(x: f64, exponent: f64, kappa: f64) -> f64 {
    log_combination([(exponent, x.ln())].into_iter(), exponent, kappa).exp()
}

/// `ln exp_k(sum(weight * ln_k(x)))` for terms `(weight, ln x)`. The caller knows the weights' sum
/// exactly, which matters when it is 1.
pub(crate) fn log_combination(
    terms: impl Iterator<Item = (f64, f64)> + Clone,
    total_weight: f64,
    kappa: f64,
) -> f64 {
    let terms = terms.filter(|&(weight, _)| weight != 0.0);
    if uncoupled(kappa) {
        return precise_sum(terms.map(|(weight, log_x)| weight * log_x));
    }
    let terms = terms.map(|(weight, log_x)| (weight, kappa * log_x));
    let excess = precise_sum(terms.clone().map(|(weight, power)| weight * power.exp_m1()));
    let is_moderate = excess > -0.5 && excess.is_finite();
    let is_nan = |(weight, power): (f64, f64)| weight.is_nan() || power.is_nan();
    if is_moderate || terms.clone().any(is_nan) {
        return excess.ln_1p() / kappa;
    }
    // The base is huge or nearly 0, so it is summed as it stands, relative to its largest term.
    let constant_term = (total_weight != 1.0).then_some((1.0 - total_weight, 0.0));
    let terms = terms.chain(constant_term);
    let peak = terms
        .clone()
        .map(|(_, power)| power)
        .fold(f64::NEG_INFINITY, f64::max);
    let base = precise_sum(terms.map(|(weight, power)| {
        if power == peak {
            weight
        } else {
            weight * (power - peak).exp()
        }
    }));
    if base > 0.0 {
        (peak + base.ln()) / kappa
    } else {
        f64::NEG_INFINITY / kappa
    }
}

/// A sum that carries each addition's rounding error along.
fn precise_sum(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, error) = values.fold((0.0, 0.0), |(sum, error): (f64, f64), value| {
        let next = sum + value;
        let taken = next - sum;
        let lost = (sum - (next - taken)) + (value - taken);
        (next, error + lost)
    });
    if sum.is_finite() { sum + error } else { sum }
}
