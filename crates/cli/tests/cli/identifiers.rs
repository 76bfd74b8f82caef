//! Identifiers, and rows that arrive one by one.
