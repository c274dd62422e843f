//! Neighbours that are improved while a map forms.
