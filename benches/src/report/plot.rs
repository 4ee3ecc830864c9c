//! Compile time against run time, as SVG.
//!
//! Each time is divided by that of the first peer on the same program. An engine has a
//! small mark for each program, and a large one at their geometric mean.

use super::Table;

const WIDTH: f64 = 760.0;
const HEIGHT: f64 = 460.0;
const LEFT: f64 = 70.0;
const RIGHT: f64 = WIDTH - 25.0;
const TOP: f64 = 85.0;
const BOTTOM: f64 = HEIGHT - 55.0;

/// From the Okabe-Ito palette, which colour-blind readers can tell apart.
const COLOURS: [&str; 4] = ["#d55e00", "#0072b2", "#009e73", "#cc79a7"];

/// The two tables have the same cases and the same columns.
pub fn plot(compile: &Table, run: &Table) -> String {
    let points = |column: usize| -> Vec<(f64, f64)> {
        let programs = compile.cases.iter().zip(&run.cases);
        let point = |(compiled, ran): (&super::Case, &super::Case)| {
            let x = compiled.median(column) / compiled.median(1);
            (x, ran.median(column) / ran.median(1))
        };
        programs.map(point).collect()
    };
    let engines: Vec<_> = (0..run.columns.len()).map(points).collect();
    let axes = Axes::around(&engines.concat());
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {HEIGHT}' width='{WIDTH}' \
         height='{HEIGHT}' font-family='sans-serif' font-size='13' fill='#222'>\n\
         <rect width='100%' height='100%' fill='white'/>\n"
    );
    let title =
        format!("{} WebAssembly programs and their mean: lower left is better", run.cases.len());
    svg += &text(LEFT, 26.0, "font-size='16' font-weight='bold'", &title);
    svg += &axes.draw(run.columns[1]);
    for (column, (points, colour)) in engines.iter().zip(COLOURS).enumerate() {
        for &point in points {
            svg += &circle(axes.place(point), 3.5, colour, "opacity='0.45'");
        }
        let mean = (compile.mean(column) / compile.mean(1), run.mean(column) / run.mean(1));
        svg += &circle(axes.place(mean), 8.0, colour, "stroke='white' stroke-width='1.5'");
        let (x, y) = (LEFT + 6.0 + 310.0 * (column % 2) as f64, 46.0 + 20.0 * (column / 2) as f64);
        svg += &circle((x, y), 6.0, colour, "");
        let entry = format!("{} ({:.2}, {:.2})", run.columns[column], mean.0, mean.1);
        svg += &text(x + 12.0, y + 4.5, "", &entry);
    }
    svg + "</svg>\n"
}

/// A logarithmic compile time between two powers of two, and a linear run time from zero.
struct Axes {
    low: i32,
    high: i32,
    top: f64,
}

impl Axes {
    fn around(points: &[(f64, f64)]) -> Axes {
        let logs = || points.iter().map(|point| point.0.log2());
        Axes {
            low: (logs().fold(0.0, f64::min) - 0.1).floor() as i32,
            high: (logs().fold(0.0, f64::max) + 0.1).ceil() as i32,
            top: (points.iter().map(|point| point.1).fold(1.0, f64::max) * 2.1).ceil() / 2.0,
        }
    }

    fn place(&self, (compile, run): (f64, f64)) -> (f64, f64) {
        let along = (compile.log2() - f64::from(self.low)) / f64::from(self.high - self.low);
        (LEFT + along * (RIGHT - LEFT), BOTTOM - run / self.top * (BOTTOM - TOP))
    }

    fn draw(&self, baseline: &str) -> String {
        let mut svg = String::new();
        for power in self.low..=self.high {
            let (x, _) = self.place((2f64.powi(power), 0.0));
            let label = format!("{}{}", if power < 0 { "1/" } else { "" }, 1u64 << power.abs());
            svg += &format!("<path d='M{x:.1} {TOP}V{BOTTOM}' stroke='#ddd'/>\n");
            svg += &text(x, BOTTOM + 18.0, "text-anchor='middle'", &label);
        }
        let step = (self.top / 4.0).ceil() / 2.0;
        for run in (0..).map(|index| f64::from(index) * step).take_while(|&run| run <= self.top) {
            let (_, y) = self.place((1.0, run));
            svg += &format!("<path d='M{LEFT} {y:.1}H{RIGHT}' stroke='#ddd'/>\n");
            svg += &text(LEFT - 8.0, y + 4.5, "text-anchor='end'", &format!("{run:.1}"));
        }
        let across = format!("compile time, relative to {baseline} (logarithmic)");
        svg += &text(LEFT.midpoint(RIGHT), HEIGHT - 14.0, "text-anchor='middle'", &across);
        let upright = "text-anchor='middle' transform='rotate(-90)'";
        svg + &text(-TOP.midpoint(BOTTOM), 24.0, upright, "run time, relative to the same")
    }
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!("<text x='{x:.1}' y='{y:.1}' {attributes}>{content}</text>\n")
}

fn circle((x, y): (f64, f64), radius: f64, colour: &str, attributes: &str) -> String {
    format!("<circle cx='{x:.1}' cy='{y:.1}' r='{radius}' fill='{colour}' {attributes}/>\n")
}
