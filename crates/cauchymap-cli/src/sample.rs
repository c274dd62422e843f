//! `embed --sample`: fit some rows and place the rest.
