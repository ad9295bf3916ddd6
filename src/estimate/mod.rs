//! How long a launch would take on a real GPU, and what holds it back.
