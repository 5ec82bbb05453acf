//! hone from Rust: encrypts messages under one key, switches them to another on the device, and decrypts them.
//! The keys are small and the random numbers predictable, so this is no cryptography to rely on.

use hone::{Buffer, Device, Engine};
use std::process::ExitCode;

const LEVELS: u32 = 4;
const BASE_LOG: u32 = 4;
/// A message is the four highest bits of a `u64`.
const MESSAGE_SHIFT: u32 = 60;

/// Marsaglia's xorshift.
struct Random(u64);

impl Random {
    fn word(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }
}

struct SecretKey(Vec<u64>);

impl SecretKey {
    fn new(bits: usize, random: &mut Random) -> Self {
        Self((0..bits).map(|_| random.word() >> 63).collect())
    }

    fn dot(&self, mask: &[u64]) -> u64 {
        self.0.iter().zip(mask).fold(0, |sum, (bit, word)| sum.wrapping_add(bit * word))
    }

    fn encrypt(&self, plaintext: u64, random: &mut Random) -> Vec<u64> {
        let mut ciphertext: Vec<u64> = self.0.iter().map(|_| random.word()).collect();
        let noise = random.word() as i64 >> 24;
        ciphertext.push(self.dot(&ciphertext).wrapping_add(plaintext).wrapping_add(noise as u64));
        ciphertext
    }

    fn decrypt(&self, ciphertext: &[u64]) -> u64 {
        let phase = ciphertext[self.0.len()].wrapping_sub(self.dot(ciphertext));
        phase.wrapping_add(1 << (MESSAGE_SHIFT - 1)) >> MESSAGE_SHIFT
    }
}

fn run() -> hone::Result<bool> {
    let (count, from, to) = (64, 512, 200);
    let mut random = Random(1);
    let (old, new) = (SecretKey::new(from, &mut random), SecretKey::new(to, &mut random));
    let messages: Vec<u64> = (0..count).map(|_| random.word() >> MESSAGE_SHIFT).collect();
    let ciphertexts: Vec<u64> =
        messages.iter().flat_map(|message| old.encrypt(message << MESSAGE_SHIFT, &mut random)).collect();
    let mut key = Vec::new();
    for bit in &old.0 {
        for level in 1..=LEVELS {
            key.extend(new.encrypt(bit << (u64::BITS - BASE_LOG * level), &mut random));
        }
    }

    let device = Device::best()?;
    let engine = Engine::new(&[])?;
    let keyswitch = engine
        .load("keyswitch.cu", include_str!("keyswitch.cu"), "keyswitch")?
        .with("LEVELS", LEVELS.into())?
        .with("BASE_LOG", BASE_LOG.into())?;
    let (input, key) = (Buffer::from_slice(device, &ciphertexts)?, Buffer::from_slice(device, &key)?);
    let mut output = Buffer::<u64>::zeros(device, count * (to + 1))?;
    let args = [(&mut output).into(), (&input).into(), (&key).into(), count.into(), from.into(), to.into()];
    // SAFETY: the kernel stays within its `extent` directives, which hone checks against the buffers.
    unsafe { keyswitch.launch(&args)? };

    let switched = output.to_vec()?;
    let right = switched
        .chunks(to + 1)
        .zip(messages)
        .filter(|(ciphertext, message)| new.decrypt(ciphertext) == *message)
        .count();
    println!("{right} of {count} messages are right after {} trials, on {device:?}", engine.trials()?);
    Ok(right == count)
}

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
