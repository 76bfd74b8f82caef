//! The cells of an Arrow array of any type.

use std::fmt::{Display, Write};

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType};
use arrow_array::{Array, ArrayAccessor};
use arrow_schema::{DataType, TimeUnit};

use super::temporal::{self, Meaning, Temporal};
use crate::cells::digits::EXACT_DIGITS;

/// A whole number below this has at most [`EXACT_DIGITS`].
const LEAST_LONG_INTEGER: u128 = 10u128.pow(EXACT_DIGITS as u32);

fn is_short(integer: i128) -> bool {
    integer.unsigned_abs() < LEAST_LONG_INTEGER
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Cell<'a> {
    Missing,
    Double(f64),
    Single(f32),
    /// A whole number that may share a double with others.
    Long(i128),
    Text(&'a str),
    Temporal(Temporal),
}

impl<'a> Cell<'a> {
    #[inline]
    fn integer(value: impl Into<i128>) -> Self {
        let value = value.into();
        if is_short(value) {
            Self::Double(value as i64 as f64)
        } else {
            Self::Long(value)
        }
    }

    /// The double that is nearest to `digits` over ten to the `scale`.
    fn decimal(digits: impl Into<i128>, scale: i8) -> Self {
        let digits = digits.into();
        let divisor = u32::try_from(scale).ok();
        match divisor.and_then(|scale| 10i128.checked_pow(scale)) {
            Some(divisor) if digits % divisor == 0 => Self::integer(digits / divisor),
            // Both are exact as doubles, so the quotient is rounded only once.
            Some(divisor) if is_short(digits) && is_short(divisor) => {
                Self::Double(digits as f64 / divisor as f64)
            }
            _ => Self::long_decimal(digits, scale),
        }
    }

    fn long_decimal(digits: impl Display, scale: i8) -> Self {
        let number = format!("{digits}e{}", -i32::from(scale));
        Self::Double(number.parse().expect("digits and an exponent"))
    }

    /// Its text in a CSV file, without padding. It may be written to `buffer`.
    pub fn spelt<'b>(self, buffer: &'b mut String) -> &'b str
    where
        'a: 'b,
    {
        buffer.clear();
        // Adding zero makes one spelling of 0 and -0.
        let _ = match self {
            Self::Text(text) => return text.trim(),
            Self::Double(number) if !number.is_nan() => write!(buffer, "{}", number + 0.0),
            Self::Single(number) if !number.is_nan() => write!(buffer, "{}", number + 0.0),
            Self::Long(integer) => write!(buffer, "{integer}"),
            Self::Temporal(temporal) => write!(buffer, "{temporal}"),
            Self::Missing | Self::Double(_) | Self::Single(_) => Ok(()),
        };
        buffer
    }
}

/// Gives the cell in a row.
pub(super) type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;

/// The cells of an array. Those of a [nested or binary](super::columns::Contents::Unreadable) one
/// are all missing.
pub(super) fn cells(array: &dyn Array) -> Cells<'_> {
    match *array.data_type() {
        DataType::Boolean => each(array.as_boolean(), |is_true| {
            Cell::Text(if is_true { "true" } else { "false" })
        }),
        DataType::Int8 => primitive::<types::Int8Type>(array, Cell::integer),
        DataType::Int16 => primitive::<types::Int16Type>(array, Cell::integer),
        DataType::Int32 => primitive::<types::Int32Type>(array, Cell::integer),
        DataType::Int64 => primitive::<types::Int64Type>(array, Cell::integer),
        DataType::UInt8 => primitive::<types::UInt8Type>(array, Cell::integer),
        DataType::UInt16 => primitive::<types::UInt16Type>(array, Cell::integer),
        DataType::UInt32 => primitive::<types::UInt32Type>(array, Cell::integer),
        DataType::UInt64 => primitive::<types::UInt64Type>(array, Cell::integer),
        DataType::Float16 => {
            primitive::<types::Float16Type>(array, |half| Cell::Single(half.into()))
        }
        DataType::Float32 => primitive::<types::Float32Type>(array, Cell::Single),
        DataType::Float64 => primitive::<types::Float64Type>(array, Cell::Double),
        DataType::Decimal32(_, scale) => decimals::<types::Decimal32Type>(array, scale),
        DataType::Decimal64(_, scale) => decimals::<types::Decimal64Type>(array, scale),
        DataType::Decimal128(_, scale) => decimals::<types::Decimal128Type>(array, scale),
        DataType::Decimal256(_, scale) => {
            primitive::<types::Decimal256Type>(array, move |digits| match digits.to_i128() {
                Some(digits) => Cell::decimal(digits, scale),
                None => Cell::long_decimal(digits, scale),
            })
        }
        DataType::Utf8 => each(array.as_string::<i32>(), Cell::Text),
        DataType::LargeUtf8 => each(array.as_string::<i64>(), Cell::Text),
        DataType::Utf8View => each(array.as_string_view(), Cell::Text),
        DataType::Dictionary(..) => dictionary(array),
        _ => temporal_cells(array).unwrap_or_else(all_missing),
    }
}

fn temporal_cells(array: &dyn Array) -> Option<Cells<'_>> {
    use TimeUnit::{Microsecond, Millisecond, Nanosecond, Second};
    let (unit, meaning) = match *array.data_type() {
        DataType::Date32 => {
            let date = |days| Cell::Temporal(Temporal::date(days));
            return Some(primitive::<types::Date32Type>(array, date));
        }
        DataType::Date64 => (Millisecond, Meaning::Date),
        DataType::Timestamp(unit, _) => (unit, Meaning::LocalTime),
        DataType::Time32(unit) | DataType::Time64(unit) => (unit, Meaning::TimeOfDay),
        DataType::Duration(unit) => (unit, Meaning::Duration),
        _ => return None,
    };
    let read = match (meaning, unit) {
        (Meaning::Date, _) => spans::<types::Date64Type>,
        (Meaning::TimeOfDay, Second) => spans::<types::Time32SecondType>,
        (Meaning::TimeOfDay, Millisecond) => spans::<types::Time32MillisecondType>,
        (Meaning::TimeOfDay, Microsecond) => spans::<types::Time64MicrosecondType>,
        (Meaning::TimeOfDay, Nanosecond) => spans::<types::Time64NanosecondType>,
        (Meaning::Duration, Second) => spans::<types::DurationSecondType>,
        (Meaning::Duration, Millisecond) => spans::<types::DurationMillisecondType>,
        (Meaning::Duration, Microsecond) => spans::<types::DurationMicrosecondType>,
        (Meaning::Duration, Nanosecond) => spans::<types::DurationNanosecondType>,
        (_, Second) => spans::<types::TimestampSecondType>,
        (_, Millisecond) => spans::<types::TimestampMillisecondType>,
        (_, Microsecond) => spans::<types::TimestampMicrosecondType>,
        (_, Nanosecond) => spans::<types::TimestampNanosecondType>,
    };
    Some(read(array, unit, meaning))
}

fn spans<T>(array: &dyn Array, unit: TimeUnit, meaning: Meaning) -> Cells<'_>
where
    T: ArrowPrimitiveType<Native: Into<i64>>,
{
    let zone = match array.data_type() {
        DataType::Timestamp(_, Some(name)) => Some(temporal::zone(name)),
        _ => None,
    };
    primitive::<T>(array, move |count| {
        Cell::Temporal(match &zone {
            Some(zone) => Temporal::zoned(count.into(), unit, zone),
            None => Temporal::new(count.into(), unit, meaning),
        })
    })
}

fn decimals<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array, scale: i8) -> Cells<'_> {
    primitive::<T>(array, move |digits| Cell::decimal(digits, scale))
}

fn dictionary(array: &dyn Array) -> Cells<'_> {
    let dictionary = array.as_any_dictionary();
    if dictionary.values().is_empty() {
        return all_missing();
    }
    let keys = dictionary.normalized_keys();
    let values = cells(dictionary.values());
    Box::new(move |row| {
        if array.is_null(row) {
            Cell::Missing
        } else {
            values(keys[row])
        }
    })
}

fn all_missing<'a>() -> Cells<'a> {
    Box::new(|_| Cell::Missing)
}

fn primitive<'a, T: ArrowPrimitiveType>(
    array: &'a dyn Array,
    cell: impl Fn(T::Native) -> Cell<'a> + 'a,
) -> Cells<'a> {
    each(array.as_primitive::<T>(), cell)
}

fn each<'a, A: ArrayAccessor + 'a>(array: A, cell: impl Fn(A::Item) -> Cell<'a> + 'a) -> Cells<'a> {
    Box::new(move |row| {
        if array.is_null(row) {
            Cell::Missing
        } else {
            cell(array.value(row))
        }
    })
}
