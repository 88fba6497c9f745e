//! A contender in a process of its own, which times itself.
//!
//! All that is sent is 64 bits wide, in native byte order. The program first reads the sizes, the active inputs and the
//! data, each as a count and that many items. Then, for each count of calls that it reads, it makes those calls and
//! writes the seconds they took, the value and the gradient.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};

use crate::Result;
use crate::contender::{Contender, Run};
use crate::workload::Inputs;

/// Keeps glibc from handing a program's memory back to the kernel after every call.
const TUNABLES: &str = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=4000000000";

/// A running program.
pub struct Program(Child);

impl Program {
    /// Starts `command`, and sends it the inputs.
    pub fn start(command: &mut Command, inputs: &Inputs) -> Result<Program> {
        let child = command.env("GLIBC_TUNABLES", TUNABLES).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut program = Program(child);
        let sizes = inputs.sizes.iter().map(|&size| size as u64).collect();
        let bits = |numbers: &[f64]| numbers.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
        for items in [sizes, bits(&inputs.active), bits(&inputs.data)] {
            program.send(&[items.len() as u64])?;
            program.send(&items)?;
        }
        Ok(program)
    }

    /// The most heap memory that one call holds, which Enzyme's programs write in answer to a count of zero.
    pub fn peak_bytes(&mut self) -> Result<f64> {
        let mut bytes = [0.0];
        self.send(&[0])?;
        self.receive(&mut bytes)?;
        Ok(bytes[0])
    }

    fn send(&mut self, words: &[u64]) -> Result<()> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let sent = self.0.stdin.as_mut().expect("piped").write_all(&bytes);
        sent.or_else(|_| self.stopped())
    }

    fn receive(&mut self, numbers: &mut [f64]) -> Result<()> {
        let mut words = vec![[0; 8]; numbers.len()];
        let received = self.0.stdout.as_mut().expect("piped").read_exact(words.as_flattened_mut());
        for (number, word) in numbers.iter_mut().zip(words) {
            *number = f64::from_ne_bytes(word);
        }
        received.or_else(|_| self.stopped())
    }

    fn stopped(&mut self) -> Result<()> {
        Err(format!("a program stopped ({})", self.0.wait()?).into())
    }
}

impl Contender for Program {
    fn run(&mut self, calls: u64, gradient: &mut [f64]) -> Result<Run> {
        self.send(&[calls])?;
        let mut header = [0.0; 2];
        self.receive(&mut header)?;
        self.receive(gradient)?;
        let [seconds, value] = header;
        Ok(Run { seconds, value })
    }
}

impl Drop for Program {
    /// Waiting closes the program's input, which ends it.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}
