//! Times the energy of a million springs and its gradient, on each device and by hand.
//!
//! `cargo bench --bench springs --features wgpu,cuda` takes in the GPUs, and fails if one is missing.

#[path = "../workloads/machine.rs"]
#[allow(dead_code, reason = "this benchmark uses every core")]
mod machine;

use std::error::Error;
use std::ops::Range;
use std::time::{Duration, Instant};

use paladium::prelude::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const POINTS: usize = 100_000;
const SPRINGS: usize = 1_000_000;
const TIME_PER_MESH: Duration = Duration::from_secs(4);

#[kernel(wrt(pos))]
fn spring(i: usize, pos: &[[f32; 3]], ends: &[[u32; 2]], rest: &[f32]) -> f32 {
    let (a, b) = (pos[ends[i][0] as usize], pos[ends[i][1] as usize]);
    let (x, y, z) = (b[0] - a[0], b[1] - a[1], b[2] - a[2]);
    let stretch = (x * x + y * y + z * z).sqrt() - rest[i];
    0.5 * stretch * stretch
}

struct Mesh {
    pos: Vec<[f32; 3]>,
    ends: Vec<[u32; 2]>,
    rest: Vec<f32>,
}

impl Mesh {
    /// Ten springs from each point in turn, to points at most `reach` places after it.
    fn new(reach: usize) -> Mesh {
        let mut state = 1u64;
        let mut random = move || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 40) as usize
        };
        let pos = (0..POINTS).map(|_| [(); 3].map(|()| random() as f32 / (1 << 24) as f32)).collect();
        let starts = (0..SPRINGS).map(|spring| spring * POINTS / SPRINGS);
        let ends = starts.map(|a| [a as u32, ((a + 1 + random() % reach) % POINTS) as u32]).collect();
        Mesh { pos, ends, rest: (0..SPRINGS).map(|_| random() as f32 / (1 << 24) as f32).collect() }
    }

    #[inline(never)]
    fn by_hand(&self, springs: Range<usize>, gradient: &mut [[f32; 3]]) -> f32 {
        let mut total = 0.0;
        gradient.fill([0.0; 3]);
        for (&[a, b], &rest) in self.ends[springs.clone()].iter().zip(&self.rest[springs]) {
            let (a, b) = (a as usize, b as usize);
            let d: [f32; 3] = std::array::from_fn(|k| self.pos[b][k] - self.pos[a][k]);
            let length = (d[0] * d[0] + d[1] * d[1] + d[2] * d[2]).sqrt();
            let (stretch, pull) = (length - rest, (length - rest) / length);
            for k in 0..3 {
                gradient[b][k] += pull * d[k];
                gradient[a][k] -= pull * d[k];
            }
            total += f64::from(0.5 * stretch * stretch);
        }
        total as f32
    }
}

/// One way to the energy and the gradient.
trait Contender {
    /// The energy. The gradient stays where it is computed.
    fn run(&mut self) -> Result<f32>;

    fn gradient(&self) -> Result<Vec<[f32; 3]>>;
}

struct ByHand<'a>(&'a Mesh, Vec<[f32; 3]>);

impl Contender for ByHand<'_> {
    fn run(&mut self) -> Result<f32> {
        Ok(self.0.by_hand(0..SPRINGS, &mut self.1))
    }

    fn gradient(&self) -> Result<Vec<[f32; 3]>> {
        Ok(self.1.clone())
    }
}

/// The hand-written loop on each half of the springs at once, which shows what a second core of this machine gives.
struct ByHandInHalves<'a>(&'a Mesh, rayon_core::ThreadPool, [Vec<[f32; 3]>; 2]);

impl<'a> ByHandInHalves<'a> {
    fn new(mesh: &'a Mesh) -> Result<Self> {
        let threads = rayon_core::ThreadPoolBuilder::new().num_threads(2).build()?;
        Ok(ByHandInHalves(mesh, threads, [mesh.pos.clone(), mesh.pos.clone()]))
    }
}

impl Contender for ByHandInHalves<'_> {
    fn run(&mut self) -> Result<f32> {
        let ByHandInHalves(mesh, threads, [first, second]) = self;
        let halves =
            threads.join(|| mesh.by_hand(0..SPRINGS / 2, first), || mesh.by_hand(SPRINGS / 2..SPRINGS, second));
        first.as_flattened_mut().iter_mut().zip(second.as_flattened()).for_each(|(sum, term)| *sum += term);
        Ok(halves.0 + halves.1)
    }

    fn gradient(&self) -> Result<Vec<[f32; 3]>> {
        Ok(self.2[0].clone())
    }
}

struct Paladium {
    device: Device,
    threads: rayon_core::ThreadPool,
    pos: paladium::Buffer<[f32; 3]>,
    ends: paladium::Buffer<[u32; 2]>,
    rest: paladium::Buffer<f32>,
    gradient: paladium::Buffer<[f32; 3]>,
}

impl Paladium {
    fn boxed(device: Device, threads: usize, mesh: &Mesh) -> Result<Box<dyn Contender>> {
        Ok(Box::new(Paladium {
            threads: rayon_core::ThreadPoolBuilder::new().num_threads(threads).build()?,
            pos: device.upload(&mesh.pos)?,
            ends: device.upload(&mesh.ends)?,
            rest: device.upload(&mesh.rest)?,
            gradient: device.upload(&mesh.pos)?,
            device,
        }))
    }
}

impl Contender for Paladium {
    fn run(&mut self) -> Result<f32> {
        let Paladium { device, threads, pos, ends, rest, gradient } = self;
        let mut run = || spring::sum_and_grad_into(device, SPRINGS, pos, ends, rest, gradient);
        Ok(if device.name() == Device::cpu().name() { threads.install(run) } else { run() }?)
    }

    fn gradient(&self) -> Result<Vec<[f32; 3]>> {
        Ok(self.gradient.download()?)
    }
}

#[cfg(feature = "cuda")]
mod cuda {
    use paladium::__private::kernel::{Driver, Handle, driver_of};

    use super::*;

    /// `by_hand.cu`, with the count, the mesh, the gradient and the total.
    pub struct ByHand<'a>(&'a dyn Driver, Handle, Vec<Handle>);

    impl<'a> ByHand<'a> {
        pub fn new(device: &'a Device, mesh: &Mesh) -> Result<Self> {
            // SAFETY: the kernel takes these six pointers, and the mesh's indices are in range.
            let driver = unsafe { driver_of(device) }.ok_or("it is no GPU")?;
            let bits = |floats: &[f32]| floats.iter().map(|float| float.to_bits()).collect::<Vec<_>>();
            let (pos, rest) = (bits(mesh.pos.as_flattened()), bits(&mesh.rest));
            let words = [&[SPRINGS as u32][..], &pos, mesh.ends.as_flattened(), &rest, &pos, &[0]];
            let memory = words.into_iter().map(|words| Ok(driver.upload(words)?)).collect::<Result<_>>()?;
            Ok(ByHand(driver, driver.compile(include_str!("by_hand.cu"), "springs", &[])?, memory))
        }
    }

    impl Contender for ByHand<'_> {
        fn run(&mut self) -> Result<f32> {
            let ByHand(driver, pipeline, memory) = self;
            memory[4..].iter().try_for_each(|output| driver.clear(output))?;
            driver.dispatch(pipeline, &memory.iter().collect::<Vec<_>>(), SPRINGS.div_ceil(256))?;
            Ok(f32::from_bits(driver.download(&memory[5])?[0]))
        }

        fn gradient(&self) -> Result<Vec<[f32; 3]>> {
            Ok(self.0.download(&self.2[4])?.as_chunks().0.iter().map(|point| point.map(f32::from_bits)).collect())
        }
    }
}

/// Gives each contender its turn in each round, and prints its best. All must agree with the first.
fn race(mut contenders: Vec<(String, Box<dyn Contender + '_>)>) -> Result<()> {
    let (energy, gradient) = (contenders[0].1.run()?, contenders[0].1.gradient()?);
    for (name, contender) in &mut contenders {
        let is_near = |found: f32, expected: f32| (found - expected).abs() <= 1e-4 * expected.abs().max(1.0);
        let (own_energy, own_gradient) = (contender.run()?, contender.gradient()?);
        let mut floats = own_gradient.as_flattened().iter().zip(gradient.as_flattened());
        if !is_near(own_energy, energy) || !floats.all(|(&found, &expected)| is_near(found, expected)) {
            return Err(format!("{name} disagrees with the hand-written loop").into());
        }
    }
    let (start, mut best) = (Instant::now(), vec![f64::INFINITY; contenders.len()]);
    while start.elapsed() < TIME_PER_MESH {
        for ((_, contender), best) in contenders.iter_mut().zip(&mut best) {
            let turn = Instant::now();
            contender.run()?;
            *best = best.min(turn.elapsed().as_secs_f64() * 1e3);
        }
    }
    println!("| | milliseconds | ÷ by hand, one core |\n|---|---|---|");
    contenders.iter().zip(&best).for_each(|((name, _), own)| println!("| {name} | {own:.3} | {:.3} |", own / best[0]));
    Ok(())
}

fn main() -> Result<()> {
    machine::keep_freed_memory();
    let cores = std::thread::available_parallelism()?.get();
    let gpus: Vec<Device> = Vec::from([
        #[cfg(feature = "wgpu")]
        Device::wgpu()?,
        #[cfg(feature = "cuda")]
        Device::cuda()?,
    ]);
    for (kind, reach) in [("to near points", 1000), ("to any point", POINTS - 1)] {
        println!("\n{SPRINGS} springs {kind} of {POINTS}, on {}\n", machine::cpu_name());
        let mesh = Mesh::new(reach);
        let mut contenders: Vec<(String, Box<dyn Contender>)> = vec![
            ("by hand, one core".into(), Box::new(ByHand(&mesh, mesh.pos.clone()))),
            ("by hand, two cores".into(), Box::new(ByHandInHalves::new(&mesh)?)),
            ("Paladium, one core".into(), Paladium::boxed(Device::cpu(), 1, &mesh)?),
            (format!("Paladium, {cores} cores"), Paladium::boxed(Device::cpu(), cores, &mesh)?),
        ];
        for gpu in &gpus {
            contenders.push((format!("Paladium on {}", gpu.name()), Paladium::boxed(gpu.clone(), 1, &mesh)?));
        }
        #[cfg(feature = "cuda")]
        contenders.push(("by hand, in CUDA".into(), Box::new(cuda::ByHand::new(&gpus[gpus.len() - 1], &mesh)?)));
        race(contenders)?;
    }
    Ok(())
}
