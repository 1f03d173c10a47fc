//! The keeper's answers to the filter's questions.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use nix::errno::Errno;
use nix::libc::{self, seccomp_notif, seccomp_notif_resp};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::in_background;
use super::signals::Signals;
use super::sockets::{Sockets, is_unix};
use crate::protocol::Confinement;
use crate::start::receive_descriptors;

pub struct Judge {
    sockets: Sockets,
    signals: Signals,
}

impl Judge {
    pub fn new(plan: &Confinement) -> Self {
        Self { sockets: Sockets::new(plan), signals: Signals::new(plan) }
    }

    /// Answers for as long as the tree lives, if the command has sent a descriptor to answer on.
    pub fn serve(self, command: &UnixStream) {
        if let Some(questions) = receive_descriptors(command).ok().and_then(|mut received| received.pop()) {
            in_background(move || while self.answer_next(&questions) {});
        }
    }

    /// Gives whether there may be more.
    fn answer_next(&self, questions: &OwnedFd) -> bool {
        let mut waiting = [PollFd::new(questions.as_fd(), PollFlags::POLLIN)];
        if poll(&mut waiting, PollTimeout::NONE).is_err() {
            return true;
        }
        if !waiting[0].revents().is_some_and(|events| events.contains(PollFlags::POLLIN)) {
            return false;
        }
        // SAFETY: the question is plain numbers, and the kernel wants them all zero.
        let mut question: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills in a question. It fails if the asker has gone.
        if unsafe { libc::ioctl(questions.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut question) } == 0 {
            let (error, flags) = match self.judge(&question) {
                Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Err(refusal) => (-(refusal as i32), 0),
            };
            let answer = seccomp_notif_resp { id: question.id, val: 0, error, flags };
            // SAFETY: this request reads an answer.
            unsafe { libc::ioctl(questions.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
        }
        true
    }

    fn judge(&self, question: &seccomp_notif) -> nix::Result<()> {
        let process = PathBuf::from(format!("/proc/{}", question.pid));
        let [first, second, third, ..] = question.data.args;
        let first = first as i32;
        match question.data.nr.into() {
            libc::SYS_connect => self.sockets.judge_connect(&process, second, third as u32),
            libc::SYS_listen => is_unix(&process.join(format!("fd/{first}"))).then_some(()).ok_or(Errno::EACCES),
            libc::SYS_kill => self.signals.judge(first),
            _ => self.signals.judge_descriptor(&process, first),
        }
    }
}
