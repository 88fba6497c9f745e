//! Reads one file of NIST's nonlinear regression datasets.
//!
//! The parts are found by their headings, not by the line numbers that a file lists, so blank lines do not matter.

/// Why a file cannot be used.
#[derive(Debug, PartialEq)]
pub struct Error {
    /// Counted from one.
    pub line: usize,
    pub message: String,
}

/// A line that is not blank, without the space around it.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    text: &'a str,
}

/// What a file says.
#[derive(Debug, Default, PartialEq)]
pub struct Dataset {
    /// The model as it is written, on one line.
    pub formula: String,
    pub formula_line: usize,
    /// The far starting point and the near one.
    pub starts: [Vec<f64>; 2],
    pub certified: Vec<f64>,
    /// The certified parameters' standard deviations.
    pub deviations: Vec<f64>,
    /// The names of the columns after `y`.
    pub predictor_names: Vec<String>,
    /// Those columns, by observation.
    pub predictors: Vec<Vec<f64>>,
    pub responses: Vec<f64>,
}

impl Dataset {
    pub fn parse(text: &str) -> Result<Dataset, Error> {
        let text = text.replace("\r\n", "\n");
        let all = (1..).zip(text.split(['\n', '\r'])).map(|(number, text)| Line { number, text: text.trim() });
        let lines: Vec<Line> = all.filter(|line| !line.text.is_empty()).collect();
        let mut reader = Reader { rest: &lines, last: lines.last().map_or(1, |line| line.number) };
        let mut dataset = Dataset::default();
        dataset.read_formula(&mut reader)?;
        dataset.read_parameters(&mut reader)?;
        dataset.read_observations(&mut reader)?;
        Ok(dataset)
    }

    fn read_formula(&mut self, reader: &mut Reader) -> Result<(), Error> {
        let (_, heading) = reader.advance_to("Model:")?;
        let (section, _) = reader.advance_to("Starting values")?;
        let start = section.iter().position(|line| line.text.contains('='));
        let formula = &section[start.ok_or_else(|| heading.error("no formula follows this heading"))?..];
        self.formula = Vec::from_iter(formula.iter().flat_map(|line| line.text.split_whitespace())).join(" ");
        self.formula_line = formula[0].number;
        Ok(())
    }

    fn read_parameters(&mut self, reader: &mut Reader) -> Result<(), Error> {
        reader.advance_to("Start 1")?;
        for line in reader.advance_to("Residual Sum of Squares:")?.0 {
            let expected = format!("b{}", self.certified.len() + 1);
            let Some((_, text)) = line.text.split_once('=').filter(|(name, _)| name.trim() == expected) else {
                return Err(line.error(format!("expected `{expected} =` and its four values")));
            };
            let [far, near] = &mut self.starts;
            let columns = [far, near, &mut self.certified, &mut self.deviations];
            let values = Line { text, ..*line }.numbers(columns.len())?;
            columns.into_iter().zip(values).for_each(|(column, value)| column.push(value));
        }
        Ok(())
    }

    fn read_observations(&mut self, reader: &mut Reader) -> Result<(), Error> {
        let (_, count) = reader.advance_to("Number of Observations:")?;
        let expected: usize = count.text.parse().map_err(|_| count.error(format!("`{}` is no count", count.text)))?;
        if expected <= self.certified.len() {
            return Err(count.error("a fit needs more observations than parameters"));
        }
        let (_, heading) = reader.advance_to("Data:")?;
        let mut names = heading.text.split_whitespace();
        if names.next() != Some("y") {
            return Err(heading.error("the first column must be `y`"));
        }
        self.predictor_names = names.map(str::to_owned).collect();
        for line in reader.rest {
            let mut values = line.numbers(1 + self.predictor_names.len())?;
            self.responses.push(values.remove(0));
            self.predictors.push(values);
        }
        match self.responses.len() {
            found if found == expected => Ok(()),
            found => Err(count.error(format!("this says {expected} observations, but the file has {found}"))),
        }
    }
}

struct Reader<'a> {
    rest: &'a [Line<'a>],
    /// The number of the file's last line.
    last: usize,
}

impl<'a> Reader<'a> {
    /// Moves past the next line that starts with `heading`. Gives the lines on the way, and the rest of that one.
    fn advance_to(&mut self, heading: &str) -> Result<(&'a [Line<'a>], Line<'a>), Error> {
        let matches = |line: &Line| line.text.get(..heading.len()).is_some_and(|it| it.eq_ignore_ascii_case(heading));
        let missing = || Error { line: self.last, message: format!("the file ends with no `{heading}` line") };
        let at = self.rest.iter().position(matches).ok_or_else(missing)?;
        let (passed, found) = (&self.rest[..at], self.rest[at]);
        self.rest = &self.rest[at + 1..];
        Ok((passed, Line { text: found.text[heading.len()..].trim_start(), ..found }))
    }
}

impl Line<'_> {
    fn error(self, message: impl Into<String>) -> Error {
        Error { line: self.number, message: message.into() }
    }

    fn numbers(self, count: usize) -> Result<Vec<f64>, Error> {
        let number = |word: &str| {
            let value = word.parse().ok().filter(|value: &f64| value.is_finite());
            value.ok_or_else(|| self.error(format!("`{}` is not a finite number, such as 1.5E-3", word.escape_debug())))
        };
        let values = self.text.split_whitespace().map(number).collect::<Result<Vec<_>, _>>()?;
        match values.len() {
            found if found == count => Ok(values),
            found => Err(self.error(format!("expected {count} numbers, and found {found}"))),
        }
    }
}

#[cfg(test)]
pub mod tests {
    use super::{Dataset, Error};

    /// Points near `y = 2 x²`.
    pub const SAMPLE: &str = "\
Data:   1 Response
Model:  Power Class
        2 Parameters (b1 and b2)

        y = b1*x**b2
            + e

        Starting values     Certified Values
        Start 1   Start 2   Parameter   Standard Deviation
  b1 =  1         3         2.0E+00     1E-1
  b2 =  5         1.5       2.0E+00     2E-1

Residual Sum of Squares:  0
Number of Observations:   3
Data:  y     x
       2E0   1
       8.    2
       18    3
";

    fn error_after(old: &str, new: &str) -> (usize, String) {
        let Error { line, message } = Dataset::parse(&SAMPLE.replace(old, new)).unwrap_err();
        (line, message)
    }

    #[test]
    fn reads_every_part() {
        let expected = Dataset {
            formula: "y = b1*x**b2 + e".to_owned(),
            formula_line: 5,
            starts: [vec![1.0, 5.0], vec![3.0, 1.5]],
            certified: vec![2.0, 2.0],
            deviations: vec![0.1, 0.2],
            predictor_names: vec!["x".to_owned()],
            predictors: vec![vec![1.0], vec![2.0], vec![3.0]],
            responses: vec![2.0, 8.0, 18.0],
        };
        assert_eq!(Dataset::parse(SAMPLE), Ok(expected));
    }

    #[test]
    fn line_ends_tabs_and_blank_lines_do_not_matter() {
        let retyped = format!("\u{feff}{}\r\n \r\n", SAMPLE.replace('\n', " \r\n").replace("  ", "\t"));
        assert_eq!(Dataset::parse(&retyped), Dataset::parse(SAMPLE));
        assert_eq!(Dataset::parse(&SAMPLE.replace('\n', "\r")), Dataset::parse(SAMPLE));
    }

    #[test]
    fn a_mistake_is_reported_at_its_line() {
        assert_eq!(error_after("8.", "8,0"), (17, "`8,0` is not a finite number, such as 1.5E-3".into()));
        assert_eq!(error_after("1.5", "NaN"), (11, "`NaN` is not a finite number, such as 1.5E-3".into()));
        assert_eq!(error_after("18    3", "18"), (18, "expected 2 numbers, and found 1".into()));
        assert_eq!(error_after("b2 =", "b3 ="), (11, "expected `b2 =` and its four values".into()));
        assert_eq!(error_after("y     x", "x     y"), (15, "the first column must be `y`".into()));
        assert_eq!(error_after("y = b1*x**b2", ""), (2, "no formula follows this heading".into()));
        assert_eq!(error_after(":   3", ":   three"), (14, "`three` is no count".into()));
        assert_eq!(error_after(":   3", ":   2"), (14, "a fit needs more observations than parameters".into()));
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        assert_eq!(error_after("18    3", ""), (14, "this says 3 observations, but the file has 2".into()));
        assert_eq!(error_after("Data:  y", ""), (18, "the file ends with no `Data:` line".into()));
        assert_eq!(error_after(SAMPLE, ""), (1, "the file ends with no `Model:` line".into()));
    }
}
