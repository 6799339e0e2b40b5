//! A large array of words that all threads share.

#![expect(unsafe_code, reason = "the array lives in mapped pages, and is prefetched")]

use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::AtomicU64;

use memmap2::MmapMut;

/// The cells of a huge page.
pub(super) const HUGE_PAGE: usize = (2 << 20) / size_of::<u64>();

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
    /// At least `count` zeros, unless the system refuses the memory. Pages are taken only as they are touched.
    pub fn new(count: usize) -> Option<Self> {
        let count = if count < HUGE_PAGE { count } else { count.checked_next_multiple_of(HUGE_PAGE)? };
        let mut map = MmapMut::map_anon(count.checked_mul(size_of::<u64>())?).ok()?;
        // Nearly every probe would otherwise miss the TLB as well as the cache.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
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

    /// Gives the memory of some whole pages back. Their cells are of no use afterwards.
    pub fn release(&self, cells: Range<usize>) {
        let (start, length) = (cells.start * size_of::<u64>(), size_of_val(&self.cells()[cells]));
        // SAFETY: the range lies in the mapping, whose cells are atomics and so may change to zero at any time.
        #[cfg(unix)]
        let _ = unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, length) };
        let _ = (start, length, &self.map);
    }
}
