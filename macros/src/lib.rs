//! The macro language of `idom`.
