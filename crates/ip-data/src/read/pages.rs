//! Room for a large table. Touching it page by page would take as long as parsing it.

use rayon::prelude::*;

const HUGE_PAGE_VALUES: usize = (2 << 20) / size_of::<f64>();

/// Smaller tables would gain nothing, and could waste most of a huge page.
const LARGE_VALUES: usize = 1 << 20;

/// [`Vec::reserve`], in huge pages where the system gives them on request. Every thread helps to
/// touch them.
pub(crate) fn reserve(values: &mut Vec<f64>, more: usize) {
    let before = values.capacity();
    values.reserve(more);
    if values.capacity() > before.max(LARGE_VALUES) {
        #[cfg(target_os = "linux")]
        advise_huge_pages(
            values.as_mut_ptr().cast(),
            values.capacity() * size_of::<f64>(),
        );
    }
    values.spare_capacity_mut()[..more]
        .par_chunks_mut(HUGE_PAGE_VALUES)
        .for_each(|page| _ = page[page.len() - 1].write(0.0));
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages(start: *mut libc::c_void, bytes: usize) {
    // SAFETY: this advice changes no contents and no protection, on any range, and may fail freely.
    // The range is widened to whole pages, so that the allocator's mapping can still grow in one piece.
    unsafe {
        let offset = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(
            start.wrapping_byte_sub(offset),
            bytes + offset,
            libc::MADV_HUGEPAGE,
        );
    }
}
