//! The process at the other end of a stream. Linux lets us copy its memory directly, which is as quick as `memcpy`.
//!
//! A copy gives false where the system will not make it, and the bytes then go through the stream.

pub use imp::Peer;

#[cfg(target_os = "linux")]
mod imp {
    use std::io::{IoSlice, IoSliceMut};

    use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
    use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
    use nix::unistd::Pid;

    use crate::exec::system::Stream;

    pub struct Peer(Option<Pid>);

    impl Peer {
        pub fn of(stream: &Stream) -> Peer {
            let credentials = getsockopt(stream, PeerCredentials).ok();
            Peer(credentials.map(|credentials| Pid::from_raw(credentials.pid())))
        }

        pub fn read(&self, address: u64, bytes: &mut [u8]) -> bool {
            let len = bytes.len();
            let base = address as usize;
            let remote = [RemoteIoVec { base, len }];
            let local = &mut [IoSliceMut::new(bytes)];
            self.0
                .is_some_and(|pid| process_vm_readv(pid, local, &remote) == Ok(len))
        }

        pub fn write(&self, address: u64, bytes: &[u8]) -> bool {
            let len = bytes.len();
            let base = address as usize;
            let remote = [RemoteIoVec { base, len }];
            let local = &[IoSlice::new(bytes)];
            self.0
                .is_some_and(|pid| process_vm_writev(pid, local, &remote) == Ok(len))
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod imp {
    use crate::exec::system::Stream;

    pub struct Peer;

    impl Peer {
        pub fn of(_: &Stream) -> Peer {
            Peer
        }

        pub fn read(&self, _address: u64, _: &mut [u8]) -> bool {
            false
        }

        pub fn write(&self, _address: u64, _: &[u8]) -> bool {
            false
        }
    }
}
