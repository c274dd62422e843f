//! Fields read from a dictionary, with errors that name the key.

use std::fmt::Display;
use std::str::FromStr;

use pyo3::conversion::FromPyObjectOwned;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::invalid;

pub const WHOLE: &str = "a whole number that is not negative";
pub const NUMBER: &str = "a number";
pub const TRUTH: &str = "True or False";
pub const NAME: &str = "a name";

pub struct Keywords<'py>(pub Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn from(given: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(Self(given.cast::<PyDict>()?.clone()))
    }

    /// A key that is absent leaves the field as it is.
    pub fn read<T: FromPyObjectOwned<'py>>(&self, key: &str, wanted: &str, into: &mut T) -> PyResult<()> {
        if let Some(value) = self.0.get_item(key)? {
            *into = value.extract().map_err(|_| invalid(key, format!("is {value:?}; give {wanted}")))?;
        }
        Ok(())
    }

    /// One of an enum's names.
    pub fn choice<T: FromStr<Err: Display>>(&self, key: &str) -> PyResult<Option<T>> {
        let mut name = None::<String>;
        self.read(key, NAME, &mut name)?;
        // The core's errors begin with the option's name.
        let refused =
            |problem: T::Err| invalid(key, problem.to_string().trim_start_matches(key).trim_start());
        name.map(|name| name.parse().map_err(refused)).transpose()
    }
}

/// Reads each field from the key of its own name.
macro_rules! read {
    ($given:ident, $wanted:expr => $into:ident: $($field:ident),+) => {
        $($given.read(stringify!($field), $wanted, &mut $into.$field)?;)+
    };
}
pub(crate) use read;
