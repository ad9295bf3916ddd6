//! Runs the instructions of one warp for one turn, and announces what it does.
//!
//! A launch is a [`context`] and its [`limits`]. Its kernel is compiled once into [`code`], which uses [`simd`], and
//! that makes it [`prepared`]. The [`interpreter`] then runs it until the turn is over or there is a reason to
//! [`stop`]. On the way it tells an [`observer`] of each event, and writes what the kernel prints with [`printf`].

pub mod code;
pub mod context;
pub mod interpreter;
pub mod limits;
pub mod observer;
pub mod pick;
pub mod prepared;
pub mod printf;
pub mod simd;
pub mod stop;
