//! The GPU generations that `--arch` names, which are read from `assets/architectures.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

pub const DEFAULT_ARCH: &str = "sm_90";

/// CUDA code takes a machine that is not NVIDIA's for Pascal, the last generation whose warps run in lockstep.
const STAND_IN_CAPABILITY: u32 = 61;

/// A machine to simulate. Its limits are for one multiprocessor, unless their names say otherwise.
#[derive(Clone, Debug, Deserialize)]
pub struct Arch {
    pub name: String,
    pub description: String,
    pub warp_size: u32,
    /// Each thread has its own program counter, as from Volta on. Otherwise a warp runs in lockstep.
    pub independent_threads: bool,
    pub multiprocessors: u32,
    /// The registers that each thread is taken to use, which only a real compiler knows.
    #[serde(default = "assumed_registers")]
    pub registers: u32,
    /// The most warps that can be resident.
    pub warps: u32,
    /// The most blocks that can be resident.
    pub blocks: u32,
    /// In registers of 32 bits.
    pub register_file: u32,
    pub shared_kib: u64,
    /// The most shared memory that one block can have.
    pub block_shared_kib: u64,
    /// The most of that which a kernel may declare with a fixed size.
    pub static_shared_kib: u64,
    /// A block's shared memory is allotted in multiples of this many bytes.
    pub shared_unit: u64,
    /// The bytes of shared memory that the system takes for each block.
    pub reserved_shared: u64,
    /// What a program is told of the device. Only NVIDIA's generations have it.
    #[serde(default)]
    pub chip: Chip,
    #[serde(default)]
    pub latencies: Latencies,
    /// Whether others run while a warp spins. On a CPU they do not.
    #[serde(default = "true_on_a_gpu")]
    pub warps_take_turns: bool,
    /// Whether a barrier stops waiting for a thread that has exited.
    #[serde(default = "true_on_a_gpu")]
    pub barriers_count_exits: bool,
}

/// The published figures of the chip whose multiprocessors a generation counts.
#[derive(Clone, Copy, Debug, Deserialize)]
pub struct Chip {
    pub clock_mhz: u64,
    pub memory_mhz: u64,
    pub memory_bus_bits: u64,
    pub l2_kib: u64,
}

/// Round numbers, so that a program which divides by one can still run on a made-up machine.
impl Default for Chip {
    fn default() -> Self {
        Chip {
            clock_mhz: 1000,
            memory_mhz: 1000,
            memory_bus_bits: 256,
            l2_kib: 1024,
        }
    }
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

fn true_on_a_gpu() -> bool {
    true
}

fn assumed_registers() -> u32 {
    32
}

#[derive(Deserialize)]
struct ArchTable {
    arch: Vec<Arch>,
}

static TABLE: LazyLock<ArchTable> = LazyLock::new(|| {
    let text = include_str!("../../assets/architectures.toml");
    toml::from_str(text).expect("the table is part of the build")
});

impl Arch {
    pub fn all() -> &'static [Arch] {
        &TABLE.arch
    }

    /// Takes `sm_90`, `SM90`, `sm_90a`, `compute_90` and `9.0` alike.
    pub fn named(name: &str) -> Option<Arch> {
        let name = name.to_ascii_lowercase();
        let bare = name.strip_prefix("sm").or(name.strip_prefix("compute"));
        let bare = bare.unwrap_or(&name).trim_end_matches(['a', 'f']);
        let digits = bare.replace(['_', '-', '.'], "");
        let is_meant = |arch: &&Arch| arch.name == name || arch.capability() == Some(&digits);
        Arch::all().iter().find(is_meant).cloned()
    }

    /// Keeps the number of threads that a multiprocessor holds.
    pub fn set_warp_size(&mut self, warp_size: u32) {
        let resident_threads = self.warps * self.warp_size;
        self.warps = (resident_threads / warp_size).max(1);
        self.warp_size = warp_size;
    }

    /// The value of `__CUDA_ARCH__`.
    pub fn cuda_arch(&self) -> u32 {
        let capability = self.capability().and_then(|digits| digits.parse().ok());
        capability.unwrap_or(STAND_IN_CAPABILITY) * 10
    }

    /// The digits of an NVIDIA generation's compute capability, such as `90`.
    fn capability(&self) -> Option<&str> {
        self.name.strip_prefix("sm_")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generation_is_found_however_its_name_is_spelt() {
        for name in ["sm_90", "SM90", "sm_90a", "compute_90", "9.0"] {
            assert_eq!(Arch::named(name).unwrap().name, "sm_90");
        }
        assert_eq!(Arch::named("GCN").unwrap().warp_size, 64);
        for name in ["sm_9", "gfx90a", "mi100", "h100", "rtx75"] {
            assert!(Arch::named(name).is_none(), "{name}");
        }
    }

    #[test]
    fn cuda_code_sees_the_capability_or_else_pascal() {
        assert_eq!(Arch::named("sm_120").unwrap().cuda_arch(), 1200);
        assert_eq!(Arch::named("whiteboard").unwrap().cuda_arch(), 610);
    }

    #[test]
    fn narrower_warps_leave_room_for_as_many_threads() {
        let mut arch = Arch::named("sm_90").unwrap();
        arch.set_warp_size(8);
        assert_eq!(arch.warps, 256);
    }
}
