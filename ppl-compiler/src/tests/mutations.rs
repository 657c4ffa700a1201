//! Valid models with random tokens changed either get an error that is the user's, or compile
//! with sound IR after every step.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::errors;
use super::steps::compile;

/// Tokens are apart, so that splitting at spaces finds them.
const MODELS: [&str; 6] = [
    "model A < const N : usize , const J : usize > ( g : [ Idx < J > ; N ] , # [ observed ] y : [ f64 ; N ] ) {
        # [ initval ( mean ( y ) ) ] a ~ Flat ( ) ; u : [ f64 ; J ] ~ Normal ( a , 1.0 ) ;
        b = u [ g ] * 2 ; y ~ Normal ( b + sum ( u [ 1 .. J ] ) , exp ( a ) ) ; }",
    "model A < const N : usize > ( g : [ i64 ; N ] , # [ observed ] y : [ Option < f64 > ; N ] ) {
        u [ 0 ] ~ Flat ( ) ; let mut a = 1.0 ;
        for i in 1 .. N { u [ i ] ~ Normal ( u [ i - 1 ] , a ) ;
            if g [ i ] > 0 { y [ i ] ~ Normal ( a , 1.0 ) ; a += y [ i ] ; } else { target += a ; } } }",
    "model A < const J : usize > ( y : [ [ f64 ; J ] ; J ] ) {
        # [ ordered ] # [ bounds ( 0.0 .. ) ] u : [ f64 ; J ] ~ Flat ( ) ; let b = cholesky ( y + diag ( u ) ) ;
        target += log_det ( b ) + max ( 0 .. J , | i | dot ( b [ i ] , solve ( y , u ) ) ) ; }",
    "fn f < const J : usize > ( u : [ f64 ; J ] , a : f64 ) -> f64 { let mut b = a ; for i in 0 .. J { b = b * u [ i ] ; } b }
     distribution D ( a : f64 ) -> f64 { require a > 0.0 ; support 0.0 .. ; fn logp ( y ) { - a * y } fn draw ( ) { std_exponential ( ) / a } }
     model A ( ) { a ~ D ( 2.0 ) ; target += f ( [ a , 1.0 , 2.0 ] , a ) ; }",
    "model A < const N : usize > ( u : [ f64 ; 2 ] , # [ observed ] y : [ f64 ; N ] ) {
        g ~ Categorical ( u ) ; a ~ Flat ( ) ; y ~ Mixture ( u , | i | Normal ( a * i , u [ g ] ) ) ; }",
    "extern fn f ( a : f64 ) -> f64 = path ; model A < const N : usize > ( g : [ bool ; N ] , y : i64 ) {
        a ~ Flat ( ) ; u = array ( 1 .. N , | i | if g [ i ] && a < SCALE { f ( a ) } else { i % y } ) ;
        b : [ f64 ; 2 ] ; b [ 0 ] = a . powi ( y ) ; b [ 1 ] = cumsum ( u ) [ 0 ] ; target += sum ( b ) ; }",
];

/// Words that can stand for each other, so that many mutants get past the parser.
const FAMILIES: [&str; 6] = [
    "a b g i u y N J 0 1 2 -1 0.0 1.0 2.0 true SCALE f64::NAN 9007199254740992 [a] [1,2] [a;0] [a;N-J] u[0] y[N] (0..N) (N-1) Flat() target",
    "+ - * / % < > == && .. ..= ,",
    "~ = += :",
    "f64 i64 bool Idx<N> Idx<J> Option<i64> [f64;N] [f64;0] Range Distribution",
    "f mean sum max exp diag cholesky log_det dot solve cumsum array sort eye len first any transpose outer softmax sd detach powi",
    "Flat Normal D Categorical Mixture Dirichlet Poisson ZeroSumNormal LkjCholesky Uniform Censored MvNormal",
];

fn mutate(tokens: &mut Vec<&'static str>, (how, place, other): (u8, Index, Index)) {
    let family = |token: &str| FAMILIES.into_iter().find(|family| family.split(' ').any(|word| word == token));
    let movable =
        |token: &str| !matches!(token, "(" | ")" | "[" | "]" | "{" | "}") && (how < 3 || family(token).is_some());
    let places: Vec<usize> = (0..tokens.len()).filter(|&at| movable(tokens[at])).collect();
    let (at, second) = (*place.get(&places), *other.get(&places));
    match (how, family(tokens[at])) {
        (0, _) => drop(tokens.remove(at)),
        (1, _) => tokens.insert(at, tokens[second]),
        (3.., Some(family)) => tokens[at] = *other.get(&Vec::from_iter(family.split(' '))),
        _ => tokens.swap(at, second),
    }
}

#[test]
fn the_originals_are_valid() {
    MODELS.iter().for_each(|model| compile(model, None));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_mutant_meets_a_bug(model: Index, changes in prop::collection::vec((0..16u8, any::<Index>(), any::<Index>()), 1..3)) {
        let mut tokens: Vec<&str> = model.get(&MODELS).split_whitespace().collect();
        changes.into_iter().for_each(|change| mutate(&mut tokens, change));
        let source = tokens.join(" ");
        let errors = errors(&source);
        prop_assert!(!errors.iter().any(|error| error.contains("bug in ppl")), "{source}");
        if errors.is_empty() {
            compile(&source, None);
        }
    }
}
