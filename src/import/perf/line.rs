//! The two sorts of line in `perf script` text. Which fields they have depends on the version and on `-F`.

/// `comm pid/tid [cpu] time: period event: more`
#[derive(Debug, Default, PartialEq)]
pub struct Header<'a> {
    pub command: &'a str,
    /// 0 where only the thread is given.
    pub process: i64,
    pub thread: i64,
    pub period: Option<f64>,
    pub event: &'a str,
    /// A tracepoint's arguments or, with no call chain, the sampled frame.
    pub rest: &'a str,
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_time(word: &str) -> bool {
    word.strip_suffix(':')
        .and_then(|time| time.split_once('.'))
        .is_some_and(|(seconds, rest)| is_digits(seconds) && is_digits(rest))
}

fn ids(word: &str) -> Option<(i64, i64)> {
    let (process, thread) = word.split_once('/').unwrap_or(("0", word));
    Some((process.parse().ok()?, thread.parse().ok()?))
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

fn last_word(text: &str) -> (&str, &str) {
    text.rsplit_once([' ', '\t']).map_or(("", text), |(rest, word)| (rest.trim_end(), word))
}

impl<'a> Header<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (is_indented, line) = (line.starts_with([' ', '\t']), line.trim());
        let span = |word: &str| word.as_ptr().addr() - line.as_ptr().addr();
        // A command can end in a colon too, but an event comes after an id.
        let mut words = line.split_ascii_whitespace();
        let after_id = || words.clone().skip_while(|word| ids(word).is_none()).find(|word| word.ends_with(':'));
        let untimed = after_id();
        let (mut before, period, event, rest);
        if let Some(time) = words.find(|word| is_time(word)) {
            let after = line[span(time) + time.len()..].trim_start();
            let (word, further) = first_word(after);
            // With no event after it, a number may as well be an address.
            period = word
                .parse()
                .ok()
                .filter(|_| is_digits(word) && (further.is_empty() || first_word(further).0.ends_with(':')));
            let after = if period.is_some() { further } else { after };
            let (word, further) = first_word(after);
            (event, rest) = word.strip_suffix(':').map_or(("", after), |event| (event, further));
            before = line[..span(time)].trim_end();
        } else if untimed.is_none() {
            // Only the command and its id, where that is all that was asked for.
            (before, period, event, rest) = (line, None, "", "");
            ids(last_word(line).1).filter(|_| !is_indented)?;
        } else {
            let word = untimed?;
            (event, rest) = (&word[..word.len() - 1], line[span(word) + word.len()..].trim_start());
            before = line[..span(word)].trim_end();
            let (earlier, word) = last_word(before);
            let follows_id = ids(last_word(earlier).1).is_some() || earlier.ends_with(']');
            period = word.parse().ok().filter(|_| is_digits(word) && follows_id);
            before = if period.is_some() { earlier } else { before };
        }
        let is_flags = |word: &str| word.len() < 5 && word.bytes().all(|flag| b"KUHGgMESp".contains(&flag));
        let is_cpu = |word: &str| {
            word.strip_prefix('[').and_then(|word| word.strip_suffix(']')).is_some_and(|cpu| cpu.parse::<i32>().is_ok())
        };
        for is_skipped in [&is_flags as &dyn Fn(&str) -> bool, &is_cpu] {
            before = Some(last_word(before))
                .filter(|(earlier, word)| !earlier.is_empty() && is_skipped(word))
                .map_or(before, |(earlier, _)| earlier);
        }
        let (earlier, word) = last_word(before);
        let (command, (process, thread)) = ids(word).map_or((before, (0, 0)), |ids| (earlier, ids));
        Some(Self { command, process, thread, period, event, rest })
    }
}

/// `address symbol+offset (module)`
#[derive(Debug, PartialEq)]
pub struct Call<'a> {
    pub symbol: &'a str,
    pub module: Option<&'a str>,
}

/// What follows the address, if the line starts with one.
#[inline]
pub fn after_address(line: &[u8]) -> Option<&[u8]> {
    // Telling letters from digits by branches would go wrong half of the time.
    const IS_DIGIT: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] = (byte as u8).is_ascii_hexdigit();
            byte += 1;
        }
        table
    };
    let line = line.trim_ascii_start();
    let digits = line.iter().position(|&byte| !IS_DIGIT[usize::from(byte)]).unwrap_or(line.len());
    (digits > 0 && line.get(digits).is_none_or(u8::is_ascii_whitespace)).then(|| line[digits..].trim_ascii_start())
}

impl<'a> Call<'a> {
    pub fn parse(after_address: &'a str) -> Self {
        let text = after_address.strip_suffix(" (deleted))").map_or(after_address.strip_suffix(')'), Some);
        let split = |text: &'a str| {
            let start = ["(/", "([", "(inlined", "(unknown"]
                .iter()
                .filter_map(|start| text.rfind(start))
                .max()
                .or(text.rfind('('))?;
            let (symbol, module) = (&text[..start], &text[start + 1..]);
            (symbol.is_empty() || symbol.ends_with(' ')).then(|| (symbol.trim_end(), Some(module)))
        };
        let (symbol, module) = text.and_then(split).unwrap_or((after_address, None));
        let is_offset = |(_, offset): &(&str, &str)| offset.bytes().all(|byte| byte.is_ascii_hexdigit());
        Self { symbol: symbol.rsplit_once("+0x").filter(is_offset).map_or(symbol, |(symbol, _)| symbol), module }
    }
}

#[test]
fn headers_have_many_shapes() {
    let cases = [
        ("iperf 27409/28744 [000] 441995.133575: cpu-clock: ", ("iperf", 27409, 28744, None, "cpu-clock", "")),
        ("GC Thread 1  4152 75695.008865:   250 cycles:u: ", ("GC Thread 1", 0, 4152, Some(250.0), "cycles:u", "")),
        ("   dd 12 [001] U 1.5: sched:sched_switch: prev=dd", ("dd", 0, 12, None, "sched:sched_switch", "prev=dd")),
        ("sim 7 1000 cycles: ", ("sim", 0, 7, Some(1000.0), "cycles", "")),
        ("tmux: server 7 cycles: ", ("tmux: server", 0, 7, None, "cycles", "")),
        (":-1 -1/-1 [003] 1.5:  401136 main (/bin/sim)", (":-1", -1, -1, None, "", "401136 main (/bin/sim)")),
    ];
    for (line, (command, process, thread, period, event, rest)) in cases {
        assert_eq!(Header::parse(line), Some(Header { command, process, thread, period, event, rest }));
    }
}

#[test]
fn a_symbol_keeps_its_own_brackets() {
    let cases = [
        ("run(int) const+0x1f (/opt/a (old)/sim (deleted))", "run(int) const", Some("/opt/a (old)/sim")),
        ("[unknown] ([kernel.kallsyms])", "[unknown]", Some("[kernel.kallsyms]")),
        ("norm(double)", "norm(double)", None),
        ("tiny (inlined)", "tiny", Some("inlined")),
    ];
    for (text, symbol, module) in cases {
        assert_eq!(Call::parse(text), Call { symbol, module });
    }
}
