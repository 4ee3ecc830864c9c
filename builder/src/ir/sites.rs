//! The sites of a sealed function's instructions, in about one byte each.
//!
//! A frontend makes all its instructions from a few lines of its source, so an instruction holds
//! only an index into a page of up to 256 sites. When a page is full the next begins, and so a
//! function whose sites all differ pays just that byte more than a plain array would.

use super::{InstId, Site};

const PAGE: usize = 256;

/// The entries of [`SitePacker::recent`]: enough that two lines of a frontend rarely share one.
const RECENT: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct Sites {
    /// For each instruction, its site's place in its page.
    places: Vec<u8>,
    /// The pages, end to end.
    pages: Vec<Site>,
    /// The first instruction of each page after the first.
    starts: Vec<InstId>,
}

impl Sites {
    #[inline]
    pub fn of(&self, inst: InstId) -> Site {
        let page = self.starts.partition_point(|&start| start <= inst);
        self.pages[page * PAGE + usize::from(self.places[inst.index()])]
    }
}

/// Makes [`Sites`], for one function after another.
#[derive(Debug)]
pub(crate) struct SitePacker {
    sites: Sites,
    /// Where the last page begins in `sites.pages`.
    page: usize,
    /// By a site's hash, where it may be in the last page. A stale entry only costs a repeat.
    recent: [u8; RECENT],
}

impl Default for SitePacker {
    fn default() -> SitePacker {
        SitePacker { sites: Sites::default(), page: 0, recent: [0; RECENT] }
    }
}

impl SitePacker {
    /// Starts on a function of about `insts` instructions.
    pub fn begin(&mut self, insts: usize) {
        self.sites.places = Vec::with_capacity(insts);
        self.sites.pages.clear();
        self.sites.starts.clear();
        self.page = 0;
    }

    /// Adds the site of the next instruction.
    #[inline(always)]
    pub fn push(&mut self, site: Site) {
        let (caller, position) = site.identity();
        let hash = (caller / align_of::<usize>() + position as usize) % RECENT;
        let known = self.sites.pages.get(self.page + usize::from(self.recent[hash]));
        if known.is_none_or(|&known| known.identity() != (caller, position)) {
            self.recent[hash] = self.add(site);
        }
        self.sites.places.push(self.recent[hash]);
    }

    #[inline(never)]
    fn add(&mut self, site: Site) -> u8 {
        let Sites { places, pages, starts } = &mut self.sites;
        if pages.len() == self.page + PAGE {
            self.page += PAGE;
            starts.push(InstId::new(places.len()));
        }
        pages.push(site);
        (pages.len() - 1 - self.page) as u8
    }

    pub fn finish(&mut self) -> Sites {
        let Sites { places, pages, starts } = &mut self.sites;
        Sites { places: std::mem::take(places), pages: pages.clone(), starts: starts.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::panic::Location;

    #[test]
    fn every_site_comes_back_across_pages_and_functions() {
        let callers = [None, Some(Location::caller()), Some(Location::caller())];
        let mut packer = SitePacker::default();
        for distinct in [5000, 1, 256, 257, 40] {
            let site =
                |at: usize| Site { caller: callers[at % 3], position: (at / 4 % distinct) as u32 };
            packer.begin(0);
            (0..20_000).for_each(|at| packer.push(site(at)));
            let sites = packer.finish();
            assert!(
                (0..20_000).all(|at| sites.of(InstId::new(at)).identity() == site(at).identity())
            );
            assert!(distinct > 1 || sites.pages.len() == 3);
        }
    }
}
