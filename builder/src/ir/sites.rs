//! The sites of a function's instructions, in one spare byte of each.
//!
//! A frontend makes all its instructions from a few lines of its source, so an instruction holds
//! only an index into a page of up to 256 sites. When a page is full the next begins, and so a
//! function whose sites all differ pays no more than it would for a plain array.
//!
//! The next function of the same frontend has much the same sites. So a small page is kept for it,
//! and functions share that page for as long as none adds to it.

use super::{InstId, Site};
use std::sync::{Arc, OnceLock};

type Caller = &'static std::panic::Location<'static>;

const PAGE: usize = 256;

/// The most sites that are kept for the next function, which may have no use for them.
const KEPT: usize = 64;

/// The entries of [`SitePacker::recent`]: enough that three lines of a frontend rarely share one.
const RECENT: usize = 512;

/// The sites of a sealed function.
#[derive(Clone, Debug)]
pub(crate) struct Sites {
    /// The pages, end to end.
    pages: Arc<[Site]>,
    /// The first instruction of each page after the first.
    starts: Box<[InstId]>,
}

impl Sites {
    /// The site of `inst`, for which [`SitePacker::place`] gave `place`.
    #[inline]
    pub fn of(&self, inst: InstId, place: u8) -> Site {
        self.pages[index(&self.starts, inst, place)]
    }
}

#[inline]
fn index(starts: &[InstId], inst: InstId, place: u8) -> usize {
    starts.partition_point(|&start| start <= inst) * PAGE + usize::from(place)
}

/// [`Sites`] that can grow.
#[derive(Debug)]
pub(crate) struct SitePacker {
    pages: Vec<Site>,
    starts: Vec<InstId>,
    /// Where the last page begins in `pages`.
    page: usize,
    /// A copy of `pages` that sealed functions have, until a site is added. A `Compiler` holds a
    /// packer, and must be `Sync`.
    shared: OnceLock<Arc<[Site]>>,
    /// By a site's hash, two places where it may be in the last page, the newer first. A stale
    /// entry only costs a repeat.
    recent: [[u8; 2]; RECENT],
}

impl Default for SitePacker {
    fn default() -> SitePacker {
        SitePacker {
            pages: Vec::new(),
            starts: Vec::new(),
            page: 0,
            shared: OnceLock::new(),
            recent: [[0; 2]; RECENT],
        }
    }
}

impl SitePacker {
    /// Starts on another function.
    pub fn restart(&mut self) {
        if self.pages.len() > KEPT {
            self.pages.clear();
            self.starts.clear();
            (self.page, self.shared) = (0, OnceLock::new());
        }
    }

    /// Starts from the sites of a sealed function, to edit it.
    pub fn copy_from(&mut self, sites: &Sites) {
        sites.pages[..].clone_into(&mut self.pages);
        sites.starts[..].clone_into(&mut self.starts);
        (self.page, self.shared) = (sites.starts.len() * PAGE, sites.pages.clone().into());
    }

    /// Whether a place means the same site for every instruction, so that they may be reordered.
    pub fn is_one_page(&self) -> bool {
        self.starts.is_empty()
    }

    /// As [`Sites::of`].
    pub fn of(&self, inst: InstId, place: u8) -> Site {
        self.pages[index(&self.starts, inst, place)]
    }

    /// The place of `site` in the page of `inst`. Instructions must come in rising order.
    #[inline(always)]
    pub fn place(&mut self, inst: InstId, site: Site) -> u8 {
        let newer = self.recent[hash(site)][0];
        if self.is_at(newer, site) {
            newer
        } else {
            self.find_or_add(inst, site.caller, site.position)
        }
    }

    #[inline(always)]
    fn is_at(&self, place: u8, site: Site) -> bool {
        let known = self.pages.get(self.page + usize::from(place));
        known.is_some_and(|known| known.identity() == site.identity())
    }

    /// The site comes in parts, which a call passes in registers.
    #[inline(never)]
    fn find_or_add(&mut self, inst: InstId, caller: Option<Caller>, position: u32) -> u8 {
        let site = Site { caller, position };
        let [newer, older] = self.recent[hash(site)];
        if self.is_at(older, site) {
            return older;
        }
        if self.pages.len() == self.page + PAGE {
            self.page += PAGE;
            self.starts.push(inst);
        }
        let place = (self.pages.len() - self.page) as u8;
        self.recent[hash(site)] = [place, newer];
        self.pages.push(site);
        self.shared.take();
        place
    }

    pub fn finish(&self) -> Sites {
        let pages = self.shared.get_or_init(|| self.pages[..].into());
        Sites { pages: pages.clone(), starts: self.starts[..].into() }
    }
}

#[inline(always)]
fn hash(site: Site) -> usize {
    let (caller, position) = site.identity();
    (caller / align_of::<usize>() + position as usize) % RECENT
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::panic::Location;

    #[test]
    fn every_site_comes_back_across_pages_and_functions() {
        let callers = [None, Some(Location::caller()), Some(Location::caller())];
        let mut packer = SitePacker::default();
        for distinct in [5000, 1, 1, 10, 256, 257, 40] {
            let site =
                |at: usize| Site { caller: callers[at % 3], position: (at / 4 % distinct) as u32 };
            packer.restart();
            let places: Vec<_> =
                (0..20_000).map(|at| packer.place(InstId::new(at), site(at))).collect();
            let sites = packer.finish();
            let mut copy = SitePacker::default();
            copy.copy_from(&sites);
            for (at, &place) in places.iter().enumerate() {
                assert_eq!(copy.of(InstId::new(at), place).identity(), site(at).identity());
                assert_eq!(sites.of(InstId::new(at), place).identity(), site(at).identity());
            }
            assert!(distinct > 1 || sites.pages.len() == 3);
        }
    }
}
