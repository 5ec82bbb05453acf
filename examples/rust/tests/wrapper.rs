use hone::{Buffer, Device, Engine, ErrorKind, Kernel, Result};
use std::process::Command;

const ADD: &str = "
#pragma hone option TIMES = 1
#pragma hone grid 1
#pragma hone block n
#pragma hone extent y = n
template <int TIMES, class T>
__global__ void add(T* y, unsigned long long value, int n) { y[threadIdx.x] += T(TIMES * value); }";

/// The kernel outlives its engine.
fn add() -> Result<Kernel> {
    Engine::new(&[])?.load("add.cu", ADD, "add")
}

fn assert_fails<T>(result: Result<T>, kind: ErrorKind, part: &str) {
    let error = result.err().expect("it should have failed");
    assert!(error.kind == kind && error.message.contains(part), "{:?}", error);
}

#[test]
fn the_example_decrypts_what_it_encrypted() {
    let output = Command::new(env!("CARGO_BIN_EXE_keyswitch")).output().unwrap();
    assert!(output.status.success() && output.stdout.starts_with(b"64 of 64 messages"), "{:?}", output);
}

#[test]
fn threads_share_a_kernel_and_keep_all_64_bits() -> Result<()> {
    let add = &add()?.with("TIMES", 3)?;
    let work = move |first: u64| -> Result<()> {
        let mut y = Buffer::from_slice(Device::best()?, &[first, u64::MAX])?;
        unsafe { add.launch(&[(&mut y).into(), u64::MAX.into(), 2_i64.into()])? };
        assert_eq!(y.to_vec()?, [first.wrapping_sub(3), u64::MAX - 3]);
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = [1, 2, 3, 4].map(|first| scope.spawn(move || work(first)));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn failures_have_a_kind_and_a_message() -> Result<()> {
    let add = add()?;
    let mut y = Buffer::<u32>::zeros(Device::best()?, 2)?;
    let shared = unsafe { add.launch(&[(&y).into(), 1_u64.into(), 2_i64.into()]) };
    assert_fails(shared, ErrorKind::Argument, "'y'");
    let short = unsafe { add.launch(&[(&mut y).into(), 1_u64.into(), 3_i64.into()]) };
    assert_fails(short, ErrorKind::Argument, "extent");
    assert_eq!(y.to_vec()?, [0, 0]);

    assert_fails(add.with("ABSENT", 1), ErrorKind::Config, "ABSENT");
    assert_fails(add.with("TIMES\0", 1), ErrorKind::Argument, "nul");
    assert_fails(Engine::new(&[("tune", "never")]), ErrorKind::Config, "never");
    assert_fails(Engine::new(&[])?.load("add.cu", ADD, "absent"), ErrorKind::Source, "absent");
    assert_fails(Buffer::<u64>::zeros(Device::Cuda(200), 1), ErrorKind::Device, "");
    Ok(())
}
