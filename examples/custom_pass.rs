//! Runs a kernel on a GPU of our own, which has no divider:
//! `cargo run -p trefoil --example custom_pass`.

use std::error::Error;

use trefoil::nir::{AluOp, Function, Target, rewrite};
use trefoil::{Argument, Buffer, Device, Format, NdRange, Settings, Source, Unit};

const KERNEL: &str =
    "kernel void k(global float *x) { x[0] /= x[1]; x[1] = get_max_sub_group_size(); }";

/// Turns `x / y` into `x * (1 / y)`, which rounds twice.
fn divide_by_reciprocal(func: &mut Function) -> bool {
    rewrite(func, |b, inst| {
        let [x, y] = b.as_alu(inst, AluOp::FDiv)?;
        Some(b.fmul(x, b.fdiv(1.0, y)))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut settings = Settings::default();
    settings.target = Target::from_toml(include_str!("narrow.toml"))?;
    let device = Device::new(settings);

    let mut source = Source::new("k.cl", Format::OpenClC, KERNEL.as_bytes());
    source.options = "-cl-std=CL3.0";
    let exact = Unit::compile(&source)?;
    let mut module = exact.module().clone();
    for func in module.functions.values_mut() {
        divide_by_reciprocal(func);
    }
    let changed = exact.with_module(module)?;

    for (name, unit) in [("exact", exact), ("by reciprocal", changed)] {
        let [quotient, lanes] = run(&device, &unit, [5.0, 3.0])?;
        println!("{name}: 5 / 3 = {quotient}, in sub-groups of {lanes}");
    }
    Ok(())
}

fn run(device: &Device, unit: &Unit, x: [f32; 2]) -> Result<[f32; 2], trefoil::Error> {
    let (queue, kernel) = (device.queue(), device.build(unit)?.kernel("k")?);
    let x = Buffer::from_bytes(x.map(f32::to_ne_bytes).as_flattened())?;
    let launch = kernel.launch(&[Argument::Buffer(x.clone())], &NdRange::new(&[1])?)?;
    queue.submit(launch, &[]).wait()?;
    let bytes = queue.read(&x)?;
    Ok([0, 1].map(|index| f32::from_ne_bytes(bytes.as_chunks().0[index])))
}
