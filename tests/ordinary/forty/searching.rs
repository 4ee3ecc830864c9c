//! Searching and sorting.

mod binary_search {
    use core::cmp::Ordering;

    both! {
        call binary_search(sorted: &[i32], target: i32) -> Result<usize, usize>;

        functions {
            /// Finds `target` in a sorted slice, or else the index at which it belongs.
            pub fn binary_search(sorted: &[i32], target: i32) -> Result<usize, usize> {
                let (mut low, mut high) = (0, sorted.len());
                while low < high {
                    let mid = low + (high - low) / 2;
                    match sorted[mid].cmp(&target) {
                        Ordering::Less => low = mid + 1,
                        Ordering::Greater => high = mid,
                        Ordering::Equal => return Ok(mid),
                    }
                }
                Err(low)
            }
        }

        test {
            assert_eq!(binary_search(&[1, 3, 5, 7], 7), Ok(3));
            assert_eq!(binary_search(&[1, 3, 5, 7], 4), Err(2));
            assert_eq!(binary_search(&[1, 3, 5, 7], 9), Err(4));
            assert_eq!(binary_search(&[], 0), Err(0));
        }
    }
}

mod find_bytes {
    both! {
        call find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize>;

        functions {
            /// The offset of the first occurrence of `needle` in `haystack`.
            pub fn find_bytes(haystack: &[u8], needle: &[u8]) -> Option<usize> {
                if needle.is_empty() {
                    return Some(0);
                }
                haystack
                    .windows(needle.len())
                    .position(|window| window == needle)
            }
        }

        test {
            assert_eq!(find_bytes(b"abababc", b"abc"), Some(4));
            assert_eq!(find_bytes(b"", b""), Some(0));
            assert_eq!(find_bytes(b"ab", b"abc"), None);
        }
    }
}

mod glob_match {
    both! {
        call glob_match(pattern: &[u8], text: &[u8]) -> bool;

        functions {
            /// Matches `text` against a pattern in which `?` is any byte and `*` is any run.
            pub fn glob_match(pattern: &[u8], text: &[u8]) -> bool {
                let (mut p, mut t) = (0, 0);
                let mut last_star = None;
                while t < text.len() {
                    match pattern.get(p) {
                        Some(b'*') => {
                            p += 1;
                            last_star = Some((p, t));
                        }
                        Some(&c) if c == b'?' || c == text[t] => {
                            p += 1;
                            t += 1;
                        }
                        _ => {
                            let Some((star_p, star_t)) = last_star else {
                                return false;
                            };
                            (p, t) = (star_p, star_t + 1);
                            last_star = Some((p, t));
                        }
                    }
                }
                pattern[p..].iter().all(|&c| c == b'*')
            }
        }

        test {
            assert!(glob_match(b"*.r?", b"lib.test.rs"));
            assert!(glob_match(b"**", b""));
            assert!(!glob_match(b"a*b", b"abc"));
            assert!(!glob_match(b"", b"a"));
        }
    }
}

mod insertion_sort {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Element)]
    #[repr(C)]
    pub struct Entry {
        pub key: u32,
        pub value: u16,
    }

    both! {
        call insertion_sort(entries: &mut [Entry]);

        functions {
            /// Sorts entries by key, keeping equal keys in their original order.
            pub fn insertion_sort(entries: &mut [Entry]) {
                for i in 1..entries.len() {
                    let mut j = i;
                    while j > 0 && entries[j - 1].key > entries[j].key {
                        entries.swap(j - 1, j);
                        j -= 1;
                    }
                }
            }
        }

        test {
            let mut entries = [(3, 0), (1, 1), (3, 2), (1, 3)].map(|(key, value)| Entry { key, value });
            insertion_sort(&mut entries);
            assert_eq!(entries.map(|entry| entry.value), [1, 3, 0, 2]);
            insertion_sort(&mut []);
        }
    }
}

mod heapsort {
    both! {
        call heapsort(values: &mut [u32]);

        functions {
            fn sift_down(heap: &mut [u32], mut root: usize) {
                loop {
                    let mut child = 2 * root + 1;
                    if child + 1 < heap.len() && heap[child] < heap[child + 1] {
                        child += 1;
                    }
                    if child >= heap.len() || heap[root] >= heap[child] {
                        break;
                    }
                    heap.swap(root, child);
                    root = child;
                }
            }

            /// Sorts in place in O(n log n) time.
            pub fn heapsort(values: &mut [u32]) {
                for root in (0..values.len() / 2).rev() {
                    sift_down(values, root);
                }
                for end in (1..values.len()).rev() {
                    values.swap(0, end);
                    sift_down(&mut values[..end], 0);
                }
            }
        }

        test {
            let mut values = [5, u32::MAX, 0, 3, 5, 1, 8];
            heapsort(&mut values);
            assert_eq!(values, [0, 1, 3, 5, 5, 8, u32::MAX]);
            heapsort(&mut [1]);
            heapsort(&mut []);
        }
    }
}

mod quickselect {
    use core::cmp::Ordering;

    both! {
        call quickselect(values: &mut [i32], k: usize) -> Option<i32>;

        functions {
            fn partition(values: &mut [i32]) -> usize {
                let last = values.len() - 1;
                values.swap(last / 2, last);
                let mut boundary = 0;
                for i in 0..last {
                    if values[i] < values[last] {
                        values.swap(i, boundary);
                        boundary += 1;
                    }
                }
                values.swap(boundary, last);
                boundary
            }

            /// The `k`th smallest value, counting from zero. Reorders `values`.
            pub fn quickselect(values: &mut [i32], k: usize) -> Option<i32> {
                if k >= values.len() {
                    return None;
                }
                let pivot = partition(values);
                match k.cmp(&pivot) {
                    Ordering::Less => quickselect(&mut values[..pivot], k),
                    Ordering::Equal => Some(values[pivot]),
                    Ordering::Greater => quickselect(&mut values[pivot + 1..], k - pivot - 1),
                }
            }
        }

        test {
            for (k, expected) in [-4, 1, 2, 2, 9].into_iter().enumerate() {
                assert_eq!(quickselect(&mut [2, 9, -4, 2, 1], k), Some(expected));
            }
            assert_eq!(quickselect(&mut [1], 1), None);
            assert_eq!(quickselect(&mut [], 0), None);
        }
    }
}

mod counting_sort {
    both! {
        call counting_sort(bytes: &mut [u8]);

        functions {
            /// Sorts bytes in linear time.
            pub fn counting_sort(bytes: &mut [u8]) {
                let mut counts = [0usize; 256];
                for &byte in bytes.iter() {
                    counts[usize::from(byte)] += 1;
                }
                let mut start = 0;
                for (value, count) in (0..=u8::MAX).zip(counts) {
                    bytes[start..start + count].fill(value);
                    start += count;
                }
            }
        }

        test {
            let mut bytes = [255, 3, 0, 3, 128];
            counting_sort(&mut bytes);
            assert_eq!(bytes, [0, 3, 3, 128, 255]);
            counting_sort(&mut []);
        }
    }
}

mod merge_sorted {
    both! {
        call merge_sorted(left: &[u64], right: &[u64], out: &mut [u64]);

        functions {
            /// Merges two sorted slices into `out`.
            ///
            /// # Panics
            ///
            /// Panics unless `out` is exactly as long as both inputs together.
            pub fn merge_sorted(left: &[u64], right: &[u64], out: &mut [u64]) {
                assert_eq!(out.len(), left.len() + right.len(), "wrong output length");
                let (mut i, mut j) = (0, 0);
                while let (Some(&a), Some(&b)) = (left.get(i), right.get(j)) {
                    out[i + j] = a.min(b);
                    if a <= b {
                        i += 1;
                    } else {
                        j += 1;
                    }
                }
                let rest = if i < left.len() {
                    &left[i..]
                } else {
                    &right[j..]
                };
                out[i + j..].copy_from_slice(rest);
            }
        }

        test {
            let mut out = [0; 5];
            merge_sorted(&[1, 4, 9], &[2, 4], &mut out);
            assert_eq!(out, [1, 2, 4, 4, 9]);
            merge_sorted(&[], &[1, 2, 3, 4, 5], &mut out);
            assert_eq!(out, [1, 2, 3, 4, 5]);
            merge_sorted(&[], &[], &mut []);
        }
    }
}
