//! PowerShell: its grammar, and how it binds arguments to a cmdlet's parameters.
//!
//! [`parse`] gives the same [`Script`](super::script::Script) as bash text does, so one walk follows both. Lists,
//! pipelines, branches, loops and functions become stages. What is left, a command or an expression, is an [`Element`].

mod bind;
pub mod builtins;
mod cmdlets;
mod control;
mod element;
mod filter;
mod parser;
mod strings;
mod tokens;

pub use bind::{Argument, Invocation, invoke};
pub use element::{Element, Fragment, Term, Token};
pub use filter::{name_pattern, names_let_through};
pub use parser::parse;
