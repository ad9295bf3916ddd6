//! `estimate`, and the counters that it rests on.
