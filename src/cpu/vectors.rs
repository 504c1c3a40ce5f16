//! Vector operations that several stages share, for vectors of any width.
//!
//! Stages take as many samples at a time as a vector has bytes: one vector of bytes, two of
//! 16-bit numbers or four of floats.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64::*;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::prelude::*;

pub type Shorts<S> = [<S as Simd>::i16s; 2];
pub type Floats<S> = [<S as Simd>::f32s; 4];

/// The vector at this `index` of `samples`.
#[inline(always)]
pub fn vector<S: Simd, V: SimdBase<S>>(simd: S, samples: &[V::Element], index: usize) -> V {
    V::from_slice(simd, &samples[index * V::LEN..][..V::LEN])
}

/// The same for bytes that become 16-bit numbers. The compiler makes one instruction of it.
#[inline(always)]
pub fn widened<S: Simd>(simd: S, bytes: &[u8], index: usize) -> S::i16s {
    let lanes = S::i16s::LEN;
    let mut padded = S::u8s::splat(simd, 0);
    padded.as_mut_slice()[..lanes].copy_from_slice(&bytes[index * lanes..][..lanes]);
    padded.widen().0.cast_signed()
}

/// The first `N` vectors of `samples`.
#[inline(always)]
pub fn load<S: Simd, V: SimdBase<S>, const N: usize>(simd: S, samples: &[V::Element]) -> [V; N] {
    let samples = &samples[..N * V::LEN];
    let mut vectors = [vector(simd, samples, 0); N];
    for (index, place) in vectors.iter_mut().enumerate() {
        *place = vector(simd, samples, index);
    }
    vectors
}

#[inline(always)]
pub fn to_floats<S: Simd>([first, second]: Shorts<S>) -> Floats<S> {
    let (a, b) = first.widen();
    let (c, d) = second.widen();
    [a.to_float(), b.to_float(), c.to_float(), d.to_float()]
}

/// Rounds towards zero, and saturates. The values must fit an `i32`.
#[inline(always)]
pub fn to_shorts<S: Simd>([a, b, c, d]: Floats<S>) -> Shorts<S> {
    [
        a.to_int::<S::i32s>().saturating_narrow(b.to_int()),
        c.to_int::<S::i32s>().saturating_narrow(d.to_int()),
    ]
}

/// Returns the function of the vectors that it names, if they are those of `$level`.
macro_rules! use_instruction {
    ($simd:ident.$as_level:ident: $level:ident, $vector:ident, |$($argument:ident),+| $body:expr) => {
        if let Some(token) = $simd.level().$as_level() {
            use fearless_simd::{$level, $vector};
            fearless_simd::kernel!(
                #[inline(always)]
                fn apply(token: $level, $($argument: $vector<$level>),+) -> $vector<$level> {
                    $(let $argument = $argument.into();)+
                    $body.simd_into(token)
                }
            );
            let result = apply(token, $($vector::from_slice(token, $argument.as_slice())),+);
            return SimdBase::from_slice($simd, result.as_slice());
        }
    };
}

/// Clamps to 0..=255.
#[inline(always)]
pub fn to_bytes<S: Simd>([first, second]: Shorts<S>) -> S::u8s {
    packed::<S>(first, second).bitcast()
}

#[inline(always)]
fn packed<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
    #[cfg(target_arch = "x86_64")]
    {
        let simd = a.token();
        // These instructions alternate between eight bytes of each vector.
        use_instruction!(simd.as_avx512: Avx512, i16x32, |a, b| {
            let order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
            _mm512_permutexvar_epi64(order, _mm512_packus_epi16(a, b))
        });
        use_instruction!(simd.as_avx2: Avx2, i16x16, |a, b| {
            _mm256_permute4x64_epi64::<0xd8>(_mm256_packus_epi16(a, b))
        });
    }
    let signed = (a - 128).saturating_narrow(b - 128);
    (signed.cast_unsigned() ^ 128).bitcast()
}

/// Clamps to 0..=255, and puts the numbers of each lane into its four bytes.
#[inline(always)]
pub fn to_pixels<S: Simd>([a, b, c, d]: [S::i32s; 4]) -> S::i32s {
    #[cfg(target_arch = "x86_64")]
    {
        let simd = a.token();
        use_instruction!(simd.as_avx512: Avx512, i32x16, |a, b, c, d| {
            let bytes = _mm512_packus_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d));
            _mm512_shuffle_epi8(bytes, _mm512_broadcast_i32x4(bytemuck::cast(TRANSPOSED)))
        });
        use_instruction!(simd.as_avx2: Avx2, i32x8, |a, b, c, d| {
            let bytes = _mm256_packus_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            _mm256_shuffle_epi8(bytes, bytemuck::cast([TRANSPOSED; 2]))
        });
        const TRANSPOSED: [u8; 16] = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
    }
    let mut pixels = a.max(0).min(255);
    for (codes, shift) in [(b, 8), (c, 16), (d, 24)] {
        pixels |= codes.max(0).min(255) << shift;
    }
    pixels
}

/// `a · b / 32768`, rounded. They must not both be −32768.
#[inline(always)]
pub fn scaled_product<S: Simd>(simd: S, a: S::i16s, b: S::i16s) -> S::i16s {
    #[cfg(target_arch = "x86_64")]
    {
        use_instruction!(simd.as_avx512: Avx512, i16x32, |a, b| _mm512_mulhrs_epi16(a, b));
        use_instruction!(simd.as_avx2: Avx2, i16x16, |a, b| _mm256_mulhrs_epi16(a, b));
        use_instruction!(simd.as_sse4_2: Sse4_2, i16x8, |a, b| _mm_mulhrs_epi16(a, b));
    }
    #[cfg(target_arch = "aarch64")]
    {
        use_instruction!(simd.as_neon: Neon, i16x8, |a, b| vqrdmulhq_s16(a, b));
    }
    let (low, high) = a.widening_mul(b);
    let half = S::i32s::splat(simd, 1 << 14);
    ((low + half) >> 15).narrow((high + half) >> 15)
}

/// `a · b / 65536`, rounded down. All count as unsigned.
#[inline(always)]
pub fn high_product<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
    #[cfg(target_arch = "x86_64")]
    {
        let simd = a.token();
        use_instruction!(simd.as_avx512: Avx512, i16x32, |a, b| _mm512_mulhi_epu16(a, b));
        use_instruction!(simd.as_avx2: Avx2, i16x16, |a, b| _mm256_mulhi_epu16(a, b));
    }
    let (low, high) = a.cast_unsigned().widening_mul(b.cast_unsigned());
    low.bitcast::<S::i16s>()
        .unzip_high(high.bitcast::<S::i16s>())
}

/// Rounded up. All count as unsigned.
#[inline(always)]
pub fn mean<S: Simd>(a: S::i16s, b: S::i16s) -> S::i16s {
    #[cfg(target_arch = "x86_64")]
    {
        let simd = a.token();
        use_instruction!(simd.as_avx512: Avx512, i16x32, |a, b| _mm512_avg_epu16(a, b));
        use_instruction!(simd.as_avx2: Avx2, i16x16, |a, b| _mm256_avg_epu16(a, b));
    }
    (a | b) - ((a ^ b).cast_unsigned() >> 1).cast_signed()
}

/// Of a positive number, to 11 bits or more. An exact root takes four times as long on a Xeon.
#[inline(always)]
pub fn inverse_root<S: Simd>(simd: S, value: S::f32s) -> S::f32s {
    #[cfg(target_arch = "x86_64")]
    {
        use_instruction!(simd.as_avx512: Avx512, f32x16, |value| _mm512_rsqrt14_ps(value));
        use_instruction!(simd.as_avx2: Avx2, f32x8, |value| _mm256_rsqrt_ps(value));
    }
    S::f32s::splat(simd, 1.0) / value.sqrt()
}

/// Asks for `length` bytes at `distance` from `bytes`, which need not exist, to be brought to the cache.
///
/// A stage takes several rows of a frame in turn, which the processor does not foresee.
#[inline(always)]
pub fn prefetch(bytes: &[u8], distance: isize, length: usize) {
    for line in (0..length).step_by(64) {
        let _address = bytes.as_ptr().wrapping_offset(distance).wrapping_add(line);
        // SAFETY: every x86-64 processor has this instruction, and it never faults.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            _mm_prefetch::<_MM_HINT_T1>(_address.cast());
        }
    }
}
