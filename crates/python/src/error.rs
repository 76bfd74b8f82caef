//! The libraries' errors as ordinary exceptions, with Python's keywords in them.

use std::any::Any;

use ip_data::{DecimalMark, Setting, Wording};
use ip_pipeline::Error;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Names each setting by its keyword. Those that only files have keep their flags.
pub struct Keywords;

impl Wording for Keywords {
    fn setting(&self, setting: Setting) -> String {
        match setting {
            Setting::Label | Setting::LabelsFile => "`y`".into(),
            Setting::Ignore => "`ignore=`".into(),
            Setting::Numeric => "`numeric=`".into(),
            Setting::Text => "`text=`".into(),
            Setting::Categorical => "`categorical=`".into(),
            Setting::Id => "`id=`".into(),
            Setting::Group => "`groups=`".into(),
            Setting::Time => "`time=`".into(),
            Setting::Weight => "`sample_weight=`".into(),
            Setting::Missing("") => "`missing=[]`".into(),
            Setting::Missing(word) => format!("`missing=[{word:?}]`"),
            Setting::BadCellsMissing => "`bad_cells=\"missing\"`".into(),
            Setting::DateOrder(order) => format!("`date_order=\"{order}\"`"),
            Setting::Decimal(DecimalMark::Point) => "`decimal=\"point\"`".into(),
            Setting::Decimal(DecimalMark::Comma) => "`decimal=\"comma\"`".into(),
            file_setting => ip_terminal::wording::Flags.setting(file_setting),
        }
    }

    fn import_files(&self, set: &str) -> String {
        ip_terminal::wording::Flags.import_files(set)
    }

    fn import_archive(&self, set: &str) -> String {
        ip_terminal::wording::Flags.import_archive(set)
    }
}

/// An `OSError` for a file that cannot be read or written, and a `ValueError` for all else.
pub fn exception(error: impl Into<Error>) -> PyErr {
    let message = match error.into() {
        Error::Data(ip_data::Error::Io { path, cause }) => {
            let Some(number) = cause.raw_os_error() else {
                return PyOSError::new_err(format!("{}: {cause}", path.display()));
            };
            // From the number, Python picks the subclass, such as FileNotFoundError.
            let reason = cause
                .to_string()
                .replace(&format!(" (os error {number})"), "");
            return PyOSError::new_err((number, reason, path.into_os_string()));
        }
        Error::Data(error) => error.worded(&Keywords),
        Error::Inapplicable { option, model } => {
            format!("`{option}=` does not apply to `model=\"{model}\"`")
        }
        Error::NoThreshold => "`false_alarms=` does not apply to softmax or to \
            `recipe=\"paper\"`, which have no threshold"
            .into(),
        // Settings are named as their keywords are, and other quantities in words.
        Error::Setting(setting) if !setting.name.contains(' ') => format!(
            "`{}=` must be {}, but is {}",
            setting.name, setting.requirement, setting.value
        ),
        other => other.to_string(),
    };
    PyValueError::new_err(message)
}

/// A `ValueError`, for the errors that [`exception`] does not take.
pub fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// PyO3's own `PanicException` would pass through `except Exception`.
pub fn from_panic(payload: Box<dyn Any + Send>) -> PyErr {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or_else(|| payload.downcast_ref::<&str>().copied());
    PyRuntimeError::new_err(format!(
        "a bug in indet: {}",
        message.unwrap_or("a panic with no message")
    ))
}
