// Instances and closures that the older mangling tells apart by a hash alone.
use std::hint::black_box;

fn stir(x: u64) -> u64 {
    x.wrapping_mul(0x9e3779b97f4a7c15) ^ (x >> 9)
}

#[inline(never)]
fn sum<T: Copy + Into<u64>>(items: &[T]) -> u64 {
    items.iter().fold(0, |total, item| stir(total ^ (*item).into()))
}

#[inline(never)]
fn apply<F: Fn(u64) -> u64>(f: F, start: u64) -> u64 {
    (0..black_box(20000)).fold(start, |x, _| f(x))
}

fn main() {
    let (bytes, words) = (vec![3u8; 20000], vec![5u32; 30000]);
    let first = |x: u64| stir(x).rotate_left(7);
    let second = |x: u64| stir(x).swap_bytes();
    let mut x = 1;
    for _ in 0..800 {
        x = apply(first, x) ^ apply(second, x) ^ sum(black_box(&bytes)) ^ sum(black_box(&words));
    }
    black_box(x);
}
