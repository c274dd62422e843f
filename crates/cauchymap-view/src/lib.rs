//! The browser viewer, as one HTML file.
