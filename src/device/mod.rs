//! Real OpenCL devices, each as a [`Gpu`](crate::gpu::Gpu).
//!
//! Each driver runs in a child process, the worker, so that one which crashes, hangs or prints does no harm. The parts,
//! from the bottom up:
//!
//! | Part | Its job |
//! |---|---|
//! | `protocol`, `framing` | The messages between this program and a worker, and how they cross a pipe |
//! | `worker` | The child process, and the only user of `ocl` |
//! | `error` | Why a device cannot do some work, and the words for each cause |
//! | `driver`, `process`, `patience` | Find this machine's drivers, start a worker for one, and wait for it |
//! | `relay`, `host` | Reach a worker on another machine as if it were here |
//! | `discover` | Lists the devices, and picks one |
//! | `abilities`, `self_test` | What a device's warps can do, and the kernels that find that out |
//! | `print` | Prints a kernel as OpenCL C |
//! | `support`, `workload` | Refuse what a device cannot run, and choose the source that it is sent |
//! | `recording`, `probes` | Turn the logs of a probed kernel into the blocks of a trace |
//! | `gpu` | The device's memory and launches |

mod abilities;
mod discover;
mod driver;
mod error;
mod framing;
mod gpu;
mod host;
mod patience;
mod print;
mod probes;
mod process;
mod protocol;
mod recording;
mod relay;
mod self_test;
mod support;
mod worker;
mod workload;

pub use abilities::{Abilities, Warps};
pub use discover::Device;
pub use error::{DeviceError, DeviceNote, install_advice};
pub use gpu::DeviceGpu;
pub use host::Host;
pub use patience::Patience;
pub use print::Batch;
pub use probes::{LaunchLog, LogRoom};
pub use protocol::BuildCache;
pub use recording::Recording;
pub use relay::serve as relay;
pub use worker::serve;
pub use workload::Workload;
