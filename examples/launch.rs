//! Launches a kernel from Rust, with no OpenCL in between: `cargo run -p trefoil --example launch`.

use trefoil::{Argument, Buffer, Device, Error, Format, NdRange, Settings, Source};

fn main() -> Result<(), Error> {
    let device = Device::new(Settings::from_environment()?);
    let source = Source::new("square.cl", Format::OpenClC, include_bytes!("square.cl"));
    let kernel = device.build(&device.compile(&source)?)?.kernel("square")?;

    let x = Buffer::from_bytes([1.0, 2.0, 3.0, 4.0].map(f32::to_ne_bytes).as_flattened())?;
    let queue = device.queue();
    let launch = kernel.launch(&[Argument::Buffer(x.clone())], &NdRange::new(&[4])?)?;
    queue.submit(launch, &[]).wait()?;

    let bytes = queue.read(&x)?;
    let squares: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
    println!("{squares:?}");
    Ok(())
}
