use indet_benches::*;
fn main() {
    let d = Images::load(&ip_data::Store::from_env().unwrap(), "mnist").unwrap();
    let a: Vec<String> = std::env::args().skip(1).collect();
    for w in WORKLOADS {
        if !a.is_empty() && !a.iter().any(|x| x == w.name) {
            continue;
        }
        let t = w.task.prepare(&d).unwrap();
        let n = w.task.repeats() * if std::env::var("LONG").is_ok() { 10 } else { 1 };
        print!("{}", w.name);
        for _ in 0..5 {
            print!(" {:.3}", t(n).unwrap().as_secs_f64() * 1e3 / n as f64);
        }
        println!();
    }
}
