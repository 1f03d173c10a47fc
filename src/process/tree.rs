//! One supervised tree, from its start until the last of it is reaped.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, mpsc, watch};

use super::Piece;
use super::platform::{self, Link, Pipes};
use super::protocol::{Job, Member, Order, Report, Status};
use super::streams::{Output, feed};

/// How many pieces of one output may be on their way to the consumer.
const PIECES_IN_FLIGHT: usize = 16;

/// What to start, and how to hold it.
pub struct Launch {
    /// The command.
    pub job: Job,
    /// The keeper's executable.
    pub keeper: PathBuf,
    /// Whether it gets a pipe to read. Otherwise its input is empty.
    pub has_stdin: bool,
    /// How long the first command may run.
    pub timeout: Option<Duration>,
    /// How much of each output is delivered.
    pub max_output_bytes: usize,
}

/// One of the two outputs.
#[derive(Clone, Copy)]
pub enum Stream {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// How the first command went.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    /// How it ended. Empty if its keeper was killed first.
    pub status: Status,
    /// Whether it ran out of time.
    pub timed_out: bool,
    /// Whether output was dropped.
    pub truncated: bool,
    /// Whether it left something running.
    pub is_adopted: bool,
}

/// What happens to a tree. `Failed` or `Ended` comes last.
pub enum Event {
    /// The first command runs, with this pid.
    Started(u32),
    /// It could not be started.
    Failed(String),
    /// A piece of output. [`Tree::resume`] asks for another.
    Output(Stream, Piece),
    /// Whether a piece of input went in.
    Written(bool),
    /// The first command is over, and all output is delivered.
    Finished(Outcome),
    /// The answer to [`Order::List`].
    Members(Vec<Member>),
    /// Nothing is left to own.
    Ended,
}

type Emit = Arc<dyn Fn(Event) + Send + Sync>;

/// The owner's handle. Dropping it ends the tree.
pub struct Tree {
    orders: mpsc::UnboundedSender<Order>,
    input: mpsc::UnboundedSender<Vec<u8>>,
    credits: Arc<[Semaphore; 2]>,
}

impl Tree {
    /// Gives the handle, and the work for a runtime to do.
    pub fn start(
        launch: Launch,
        emit: impl Fn(Event) + Send + Sync + 'static,
    ) -> (Self, impl Future<Output = ()> + Send + 'static) {
        let (orders, pending_orders) = mpsc::unbounded_channel();
        let (input, pending_input) = mpsc::unbounded_channel();
        let credits = Arc::new([(); 2].map(|()| Semaphore::new(PIECES_IN_FLIGHT)));
        let tree = Self { orders, input, credits: credits.clone() };
        let emit: Emit = Arc::new(emit);
        let work = async move {
            let (mut link, Pipes { stdin, stdout, stderr }) = match platform::start(&launch).await {
                Ok(started) => started,
                Err(error) => return emit(Event::Failed(format!("{error:#}"))),
            };
            let (closing, is_closing) = watch::channel(false);
            let output = |pipe, stream: Stream| {
                let emit = emit.clone();
                Output::new(pipe, launch.max_output_bytes, move |piece| emit(Event::Output(stream, piece)))
                    .carry(&credits[stream as usize], is_closing.clone())
            };
            let carry = async {
                // A command that has closed both outputs may still be reading its input.
                let exit = async { drop(is_closing.clone().wait_for(|is_closing| *is_closing).await) };
                let outputs =
                    async { tokio::join!(output(stdout, Stream::Stdout), output(stderr, Stream::Stderr), exit) };
                let input = async {
                    if let Some(pipe) = stdin {
                        feed(pipe, pending_input, |went_in| emit(Event::Written(went_in))).await;
                    }
                    std::future::pending().await
                };
                tokio::select! { (one, other, ()) = outputs => one || other, never = input => never }
            };
            let last = follow(&mut link, pending_orders, launch.timeout, carry, closing, &emit).await;
            emit(last);
            drop(emit);
            // A keeper that let its tree go is still this process's child.
            while link.next().await.is_some() {}
        };
        (tree, work)
    }

    /// Passes on an order. A tree that has ended takes no notice.
    pub fn order(&self, order: Order) {
        let _ = self.orders.send(order);
    }

    /// Queues input, which [`Event::Written`] answers. An empty piece closes the input.
    pub fn write(&self, piece: Vec<u8>) {
        let _ = self.input.send(piece);
    }

    /// Asks for one more piece of `stream`.
    pub fn resume(&self, stream: Stream) {
        self.credits[stream as usize].add_permits(1);
    }
}

/// Relays orders and reports until the tree is over. Gives the last event.
async fn follow(
    link: &mut Link,
    mut orders: mpsc::UnboundedReceiver<Order>,
    timeout: Option<Duration>,
    carry: impl Future<Output = bool>,
    closing: watch::Sender<bool>,
    emit: &Emit,
) -> Event {
    let deadline = tokio::time::sleep(timeout.unwrap_or_default());
    tokio::pin!(carry, deadline);
    let mut outcome = Outcome::default();
    let mut failure = None;
    let (mut has_owner, mut has_exited, mut is_carried, mut is_finished) = (true, false, false, false);
    let (mut is_ending, mut has_ended) = (false, false);
    loop {
        tokio::select! {
            biased;
            report = link.next(), if !has_ended => match report {
                Some(Report::Started(pid)) => emit(Event::Started(pid)),
                Some(Report::Failed(reason)) => failure = Some(reason),
                Some(Report::Members(members)) => emit(Event::Members(members)),
                Some(Report::Exited { status, was_last }) => {
                    (outcome.status, has_exited) = (status, true);
                    is_ending |= was_last;
                }
                Some(Report::LetGo) | None => has_ended = true,
            },
            order = orders.recv(), if has_owner => {
                has_owner = order.is_some();
                let order = order.unwrap_or(Order::End);
                is_ending |= matches!(order, Order::End | Order::EndAll);
                link.send(order).await;
            }
            () = &mut deadline, if timeout.is_some() && !(has_exited || is_ending || has_ended) => {
                (outcome.timed_out, is_ending) = (true, true);
                link.send(Order::End).await;
            }
            was_cut = &mut carry, if !is_carried => {
                (outcome.truncated, is_carried) = (was_cut, true);
                link.send(Order::Drain).await;
            }
        }
        if has_ended && let Some(reason) = failure.take() {
            return Event::Failed(reason);
        }
        if !is_finished && (has_ended || (has_exited && !is_ending)) {
            closing.send_replace(true);
            if is_carried {
                is_finished = true;
                emit(Event::Finished(Outcome { is_adopted: !has_ended, ..outcome }));
            }
        }
        if is_finished && has_ended {
            return Event::Ended;
        }
    }
}
