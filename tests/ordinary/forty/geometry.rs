//! Geometry.

mod polygon_area {
    #[derive(Debug, Clone, Copy, PartialEq, idom::Element)]
    #[repr(C)]
    pub struct Point {
        pub x: f64,
        pub y: f64,
    }

    both! {
        call polygon_area(vertices: &[Point]) -> f64;

        functions {
            /// The area of a simple polygon, by the shoelace formula.
            pub fn polygon_area(vertices: &[Point]) -> f64 {
                let twice_area: f64 = vertices
                    .iter()
                    .zip(vertices.iter().cycle().skip(1))
                    .map(|(a, b)| a.x * b.y - b.x * a.y)
                    .sum();
                twice_area.abs() / 2.0
            }
        }

        test {
            let p = |x, y| Point { x, y };
            assert_eq!(polygon_area(&[p(0.0, 0.0), p(4.0, 0.0), p(0.0, 3.0)]), 6.0);
            assert_eq!(polygon_area(&[p(0.0, 3.0), p(4.0, 0.0), p(0.0, 0.0)]), 6.0);
            assert_eq!(polygon_area(&[p(1.0, 2.0)]), 0.0);
            assert_eq!(polygon_area(&[]), 0.0);
        }
    }
}

mod point_in_polygon {
    both! {
        call point_in_polygon(point: (f32, f32), polygon: &[(f32, f32)]) -> bool;

        functions {
            /// Tests whether a point is inside a polygon, by the even-odd rule.
            pub fn point_in_polygon((x, y): (f32, f32), polygon: &[(f32, f32)]) -> bool {
                let Some(&(mut x0, mut y0)) = polygon.last() else {
                    return false;
                };
                let mut inside = false;
                for &(x1, y1) in polygon {
                    if (y0 > y) != (y1 > y) && x < x0 + (x1 - x0) * (y - y0) / (y1 - y0) {
                        inside = !inside;
                    }
                    (x0, y0) = (x1, y1);
                }
                inside
            }
        }

        test {
            let notched = [(0.0, 0.0), (4.0, 0.0), (4.0, 4.0), (2.0, 2.0), (0.0, 4.0)];
            assert!(point_in_polygon((2.0, 1.0), &notched));
            assert!(!point_in_polygon((2.0, 3.0), &notched));
            assert!(!point_in_polygon((-1.0, 2.0), &notched));
            assert!(!point_in_polygon((0.0, 0.0), &[]));
        }
    }
}

mod bounding_box {
    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub struct Bounds {
        pub min: [i32; 3],
        pub max: [i32; 3],
    }

    both! {
        call bounding_box(points: &[[i32; 3]]) -> Option<Bounds>;

        functions {
            /// The smallest axis-aligned box that holds every point.
            pub fn bounding_box(points: &[[i32; 3]]) -> Option<Bounds> {
                let (&first, rest) = points.split_first()?;
                let mut bounds = Bounds {
                    min: first,
                    max: first,
                };
                for point in rest {
                    for (axis, &coord) in point.iter().enumerate() {
                        bounds.min[axis] = bounds.min[axis].min(coord);
                        bounds.max[axis] = bounds.max[axis].max(coord);
                    }
                }
                Some(bounds)
            }
        }

        test {
            assert_eq!(
                bounding_box(&[[1, 5, -2], [3, -1, 0], [2, 2, 9]]),
                Some(Bounds {
                    min: [1, -1, -2],
                    max: [3, 5, 9]
                })
            );
            assert_eq!(
                bounding_box(&[[7; 3]]),
                Some(Bounds {
                    min: [7; 3],
                    max: [7; 3]
                })
            );
            assert_eq!(bounding_box(&[]), None);
        }
    }
}

mod closest_point {
    use core::ops::{Add, Mul, Sub};

    #[derive(Debug, Clone, Copy, PartialEq, idom::Aggregate)]
    pub struct Vec2(pub f32, pub f32);

    impl Vec2 {
        fn dot(self, other: Self) -> f32 {
            self.0 * other.0 + self.1 * other.1
        }
    }

    impl Add for Vec2 {
        type Output = Self;
        fn add(self, rhs: Self) -> Self {
            Self(self.0 + rhs.0, self.1 + rhs.1)
        }
    }

    impl Sub for Vec2 {
        type Output = Self;
        fn sub(self, rhs: Self) -> Self {
            Self(self.0 - rhs.0, self.1 - rhs.1)
        }
    }

    impl Mul<f32> for Vec2 {
        type Output = Self;
        fn mul(self, rhs: f32) -> Self {
            Self(self.0 * rhs, self.1 * rhs)
        }
    }

    both! {
        call closest_point(start: Vec2, end: Vec2, point: Vec2) -> Vec2;

        functions {
            /// The point of the segment from `start` to `end` that is nearest to `point`.
            pub fn closest_point(start: Vec2, end: Vec2, point: Vec2) -> Vec2 {
                let direction = end - start;
                let length_squared = direction.dot(direction);
                if length_squared == 0.0 {
                    return start;
                }
                let t = (point - start).dot(direction) / length_squared;
                start + direction * t.clamp(0.0, 1.0)
            }
        }

        test {
            let (a, b) = (Vec2(0.0, 0.0), Vec2(4.0, 0.0));
            assert_eq!(closest_point(a, b, Vec2(1.0, 3.0)), Vec2(1.0, 0.0));
            assert_eq!(closest_point(a, b, Vec2(-2.0, 1.0)), a);
            assert_eq!(closest_point(a, b, Vec2(9.0, 1.0)), b);
            assert_eq!(closest_point(a, a, b), a);
        }
    }
}

mod orientation {
    use core::cmp::Ordering;

    #[derive(Debug, Clone, Copy, PartialEq, Eq, idom::Aggregate)]
    pub enum Turn {
        Left,
        Right,
        Straight,
    }

    both! {
        call orientation(a: [i32; 2], b: [i32; 2], c: [i32; 2]) -> Turn;

        functions {
            /// Which way the path `a`, `b`, `c` turns, computed exactly.
            pub fn orientation(a: [i32; 2], b: [i32; 2], c: [i32; 2]) -> Turn {
                let [ax, ay] = a.map(i128::from);
                let [bx, by] = b.map(i128::from);
                let [cx, cy] = c.map(i128::from);
                let cross = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax);
                match cross.cmp(&0) {
                    Ordering::Greater => Turn::Left,
                    Ordering::Less => Turn::Right,
                    Ordering::Equal => Turn::Straight,
                }
            }
        }

        test {
            assert_eq!(orientation([0, 0], [1, 0], [1, 1]), Turn::Left);
            assert_eq!(orientation([0, 0], [1, 0], [1, -1]), Turn::Right);
            assert_eq!(
                orientation([i32::MIN; 2], [0, 0], [i32::MAX; 2]),
                Turn::Straight
            );
        }
    }
}

mod bresenham {
    both! {
        call bresenham(from: (i16, i16), to: (i16, i16), out: &mut [(i16, i16)]) -> usize;

        functions {
            /// Writes the pixels of a line into `out`, as many as fit, and returns their count.
            pub fn bresenham(from: (i16, i16), to: (i16, i16), out: &mut [(i16, i16)]) -> usize {
                let (mut x, mut y) = from;
                let dx = i32::from(to.0.abs_diff(x));
                let dy = -i32::from(to.1.abs_diff(y));
                let step_x = if x < to.0 { 1 } else { -1 };
                let step_y = if y < to.1 { 1 } else { -1 };
                let mut error = dx + dy;
                for (i, pixel) in out.iter_mut().enumerate() {
                    *pixel = (x, y);
                    if *pixel == to {
                        return i + 1;
                    }
                    let doubled = 2 * error;
                    if doubled >= dy {
                        error += dy;
                        x += step_x;
                    }
                    if doubled <= dx {
                        error += dx;
                        y += step_y;
                    }
                }
                out.len()
            }
        }

        test {
            let mut out = [(0, 0); 4];
            assert_eq!(bresenham((0, 0), (3, 1), &mut out), 4);
            assert_eq!(out, [(0, 0), (1, 0), (2, 1), (3, 1)]);
            assert_eq!(bresenham((5, 5), (5, 5), &mut out), 1);
            assert_eq!(bresenham((0, 0), (-9, -9), &mut out), 4);
            assert_eq!(out[3], (-3, -3));
        }
    }
}

mod compose_transforms {
    use core::array;

    /// A 2D transform in homogeneous coordinates, in row-major order.
    pub type Mat3 = [[f32; 3]; 3];

    both! {
        call compose_transforms(outer: &Mat3, inner: &Mat3) -> Mat3;

        functions {
            /// The transform that applies `inner` and then `outer`.
            pub fn compose_transforms(outer: &Mat3, inner: &Mat3) -> Mat3 {
                array::from_fn(|row| {
                    let weights = &outer[row];
                    array::from_fn(|col| (0..3).map(|k| weights[k] * inner[k][col]).sum())
                })
            }
        }

        test {
            let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
            let shift = [[1.0, 0.0, 3.0], [0.0, 1.0, 4.0], [0.0, 0.0, 1.0]];
            let scale = [[2.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 1.0]];
            assert_eq!(compose_transforms(&identity, &shift), shift);
            assert_eq!(
                compose_transforms(&scale, &shift),
                [[2.0, 0.0, 6.0], [0.0, 2.0, 8.0], [0.0, 0.0, 1.0]]
            );
            assert_eq!(compose_transforms(&shift, &scale)[0], [2.0, 0.0, 3.0]);
        }
    }
}
