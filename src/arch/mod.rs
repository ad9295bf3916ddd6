//! The limits of each GPU generation, and the shape of a launch.

mod occupancy;
mod shape;

use std::sync::LazyLock;

use serde::Deserialize;

pub use shape::{Dim, Shape};

pub const DEFAULT_ARCH: &str = "sm_90";
pub const MAX_BLOCK_THREADS: u64 = 1024;
pub const MAX_BLOCK_SIZE: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID_SIZE: [u32; 3] = [i32::MAX as u32, 65535, 65535];

#[derive(Clone, Debug, Deserialize)]
pub struct Arch {
    pub name: String,
    pub description: String,
    pub warp_size: u32,
    /// Each thread has its own program counter, as from Volta on. Otherwise a warp runs in lockstep.
    pub independent_threads: bool,
    pub multiprocessors: u32,
    /// What each thread is taken to use, which only a real compiler knows.
    #[serde(default = "assumed_registers")]
    pub registers: u32,
    pub warps: u32,
    pub blocks: u32,
    register_file: u32,
    shared_kib: u64,
    pub block_shared_kib: u64,
    /// The most that a kernel may declare with a fixed size.
    pub static_shared_kib: u64,
    shared_unit: u64,
    reserved_shared: u64,
    #[serde(default)]
    pub latencies: Latencies,
    /// Whether others run while a warp spins. On a CPU they do not.
    #[serde(default = "on_a_gpu")]
    pub warps_take_turns: bool,
    /// Whether a barrier stops waiting for a thread that has exited.
    #[serde(default = "on_a_gpu")]
    pub barriers_count_exits: bool,
}

/// The cycles until a result comes, in the latency model. They are round numbers of the right order.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Latencies {
    pub arithmetic: u64,
    /// Also for division, math functions and warp functions.
    pub shared: u64,
    pub global: u64,
}

impl Default for Latencies {
    fn default() -> Self {
        Latencies {
            arithmetic: 4,
            shared: 24,
            global: 400,
        }
    }
}

fn on_a_gpu() -> bool {
    true
}

fn assumed_registers() -> u32 {
    32
}

impl Arch {
    pub fn all() -> &'static [Arch] {
        #[derive(Deserialize)]
        struct Table {
            arch: Vec<Arch>,
        }
        static TABLE: LazyLock<Table> = LazyLock::new(|| {
            toml::from_str(include_str!("../../assets/architectures.toml"))
                .expect("the table is part of the build")
        });
        &TABLE.arch
    }

    /// Takes `sm_90`, `SM90`, `sm_90a`, `compute_90` and `9.0` alike.
    pub fn named(name: &str) -> Option<Arch> {
        let digits: String = name.chars().filter(char::is_ascii_digit).collect();
        Self::all()
            .iter()
            .find(|arch| {
                arch.name.eq_ignore_ascii_case(name)
                    || arch.name.strip_prefix("sm_") == Some(&digits)
            })
            .cloned()
    }

    /// Keeps the number of threads that a multiprocessor holds.
    pub fn set_warp_size(&mut self, warp_size: u32) {
        self.warps = (self.warps * self.warp_size / warp_size).max(1);
        self.warp_size = warp_size;
    }

    /// The value of `__CUDA_ARCH__`.
    pub fn cuda_arch(&self) -> u32 {
        self.name
            .strip_prefix("sm_")
            .and_then(|digits| digits.parse::<u32>().ok())
            .unwrap_or(61)
            * 10
    }
}
