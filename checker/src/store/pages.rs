//! A large array of words that all threads share.

#![expect(unsafe_code, reason = "the array lives in mapped pages, and is prefetched")]

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

use memmap2::MmapMut;

/// The cells of a huge page.
pub(super) const HUGE_PAGE: usize = (2 << 20) / size_of::<u64>();

/// The cells of a cache line.
pub(super) const LINE: usize = 8;

/// Zeroed memory for a hash table, unless the system refuses it. Pages are taken only as they are touched.
pub(super) fn map(bytes: usize) -> Option<MmapMut> {
    let map = MmapMut::map_anon(bytes).ok()?;
    // Nearly every probe would otherwise miss the TLB as well as the cache.
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Some(map)
}

pub(super) struct Pages {
    map: MmapMut,
    /// The start of `map`, taken while it was borrowed mutably.
    cells: NonNull<AtomicU64>,
    count: usize,
}

// SAFETY: `cells` points into `map`, which is owned here, and the cells are only accessed atomically.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    /// At least `count` zeros, unless the system refuses the memory.
    pub fn new(count: usize) -> Option<Self> {
        let count = if count < HUGE_PAGE { count } else { count.checked_next_multiple_of(HUGE_PAGE)? };
        let mut map = map(count.checked_mul(size_of::<u64>())?)?;
        Some(Self { cells: NonNull::new(map.as_mut_ptr().cast())?, map, count })
    }

    #[inline]
    pub fn cells(&self) -> &[AtomicU64] {
        // SAFETY: the mapping is page-aligned, zeroed, this long, and lives as long as `self`.
        unsafe { std::slice::from_raw_parts(self.cells.as_ptr(), self.count) }
    }

    /// Starts to load a cell, so that a batch of probes waits for memory only once.
    #[inline]
    pub fn prefetch(&self, at: usize) {
        let address = self.cells.as_ptr().wrapping_add(at);
        // SAFETY: a prefetch has no effect but on the cache, whatever the address.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
        }
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        unsafe {
            std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        let _ = address;
    }

    /// Whether a cell of this cache line holds `wanted`, and how many of its first cells have the top bit set.
    /// No branch depends on the cells, so a batch of scans does not stall on wrong guesses.
    #[inline]
    pub fn scan(&self, line: usize, wanted: u64) -> (bool, usize) {
        let line = &self.cells().as_chunks::<LINE>().0[line];
        #[cfg(target_arch = "x86_64")]
        return scan_with_sse2(line, wanted);
        #[cfg(not(target_arch = "x86_64"))]
        scan_each(line, wanted)
    }

    /// Gives the memory of some whole pages back. Their cells are of no use afterwards.
    pub fn release(&self, cells: Range<usize>) {
        let (start, length) = (cells.start * size_of::<u64>(), size_of_val(&self.cells()[cells]));
        // SAFETY: the range lies in the mapping, whose cells are atomics and so may change to zero at any time.
        #[cfg(unix)]
        let _ = unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, length) };
        let _ = (start, length, &self.map);
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline]
fn scan_each(line: &[AtomicU64; LINE], wanted: u64) -> (bool, usize) {
    let cells = line.each_ref().map(|cell| cell.load(std::sync::atomic::Ordering::Relaxed));
    let taken = (0..LINE).fold(0, |taken, at| taken | cells[at] >> 63 << at);
    (cells.iter().fold(false, |is_found, cell| is_found | (*cell == wanted)), taken.trailing_ones() as usize)
}

#[cfg(target_arch = "x86_64")]
#[inline]
fn scan_with_sse2(line: &[AtomicU64; LINE], wanted: u64) -> (bool, usize) {
    use std::arch::x86_64::*;
    let (a, b, c, d): (__m128i, __m128i, __m128i, __m128i);
    // SAFETY: the loads stay within `line`. Rust has no atomic vector load, so they are written out: the processor
    // reads each aligned cell whole, as a relaxed load would. Every x86-64 has SSE2.
    let (equal, signs) = unsafe {
        std::arch::asm!(
            "movdqu {a}, [{line}]", "movdqu {b}, [{line} + 16]", "movdqu {c}, [{line} + 32]", "movdqu {d}, [{line} + 48]",
            line = in(reg) line, a = out(xmm_reg) a, b = out(xmm_reg) b, c = out(xmm_reg) c, d = out(xmm_reg) d,
            options(nostack, readonly, preserves_flags),
        );
        let signs = |[a, b, c, d]: [__m128i; 4]| {
            _mm_movemask_epi8(_mm_packs_epi16(_mm_packs_epi32(a, b), _mm_packs_epi32(c, d)))
        };
        let wanted = _mm_set1_epi64x(wanted as i64);
        (signs([a, b, c, d].map(|it| _mm_cmpeq_epi32(it, wanted))), signs([a, b, c, d]))
    };
    // Each cell has two bits, one for each half.
    (equal & equal >> 1 & 0x5555 != 0, (signs | 0x5555).trailing_ones() as usize / 2)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn a_scan_sees_what_each_cell_holds(halves in any::<[[bool; 2]; LINE + 1]>()) {
            let half = |it: bool| if it { 0x8000_0001 } else { 7 };
            let [wanted, cells @ ..] = halves.map(|[high, low]| half(high) << 32 | half(low));
            let pages = Pages::new(LINE).unwrap();
            pages.cells().iter().zip(cells).for_each(|(cell, it)| cell.store(it, std::sync::atomic::Ordering::Relaxed));
            prop_assert_eq!(pages.scan(0, wanted), scan_each(&cells.map(AtomicU64::new), wanted));
        }
    }
}
