//! The built-ins that join arrays or take their elements in another order. Integers stay integers.

use super::{Checked, Evaluator, Host};
use crate::diagnostics::Place;
use crate::ir::{Id, Op, Write};
use crate::model::{Class, Element, Tensor, join};
use crate::syntax::Expr;

pub(super) const NAME_THE_PRODUCT: &str =
    "a `let` can give a product of axes another name, as in `let k: [[f64; P]; P] = kron(a, b);`";

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub(super) fn arrange(&mut self, name: &str, operands: &[Tensor], exprs: &[Expr], place: Place) -> Checked<Tensor> {
        let shapes: Vec<Vec<Id>> = operands.iter().map(|operand| self.graph.shape(operand.node)).collect();
        let shapes: Vec<&[Id]> = shapes.iter().map(Vec::as_slice).collect();
        match (name, operands, shapes.as_slice()) {
            ("concat", &[a, b], [[first, row @ ..], [second, other @ ..]]) if row == other => {
                let shape = [&[self.graph.add(*first, *second)], row].concat();
                self.concat(a, b, &shape)
            }
            ("column", &[matrix, at], &[&[rows, columns], []]) => self.column(matrix, at, [rows, columns], exprs),
            ("reverse", &[array], [shape @ [rows, ..]]) => self.tabulate(shape, |evaluator, at| {
                let last = evaluator.graph.offset(*rows, -1);
                let mirrored = evaluator.graph.sub(last, at[0]);
                Ok(evaluator.part(array, &[&[mirrored], &at[1..]].concat()))
            }),
            ("diff", &[array], [shape @ [_, ..]]) => self.differences(array, shape, &exprs[0]),
            ("kron", &[a, b], [left @ ([_] | [_, _]), right]) if left.len() == right.len() => {
                Ok(self.kronecker_product(a, b, left, right))
            }
            _ => self.wrong_operands(name, operands, place),
        }
    }

    fn concat(&mut self, a: Tensor, b: Tensor, shape: &[Id]) -> Checked<Tensor> {
        let (seam, element) = (self.graph.shape(a.node)[0], join(a.element, b.element));
        self.tabulate(shape, |evaluator, at| {
            let (is_first, beyond) = (evaluator.graph.less(at[0], seam), evaluator.graph.sub(at[0], seam));
            let sides = [evaluator.part(a, at), evaluator.part(b, &[&[beyond], &at[1..]].concat())];
            let [a, b] = sides.map(|side| evaluator.graph.as_number(side.node));
            Ok(Tensor::new(evaluator.graph.select(is_first, a, b), element))
        })
    }

    fn column(&mut self, matrix: Tensor, at: Tensor, [rows, columns]: [Id; 2], exprs: &[Expr]) -> Checked<Tensor> {
        let at = self.index_value(at, exprs[1].place)?;
        let inside = self.check_index(at, columns, &format!("{}[..]", exprs[0]), &exprs[1])?;
        self.tabulate(&[rows], |evaluator, row| {
            let entry = evaluator.part(matrix, &[row[0], at.node]);
            if evaluator.graph.is_data(inside) {
                return Ok(entry);
            }
            // An index that is drawn cannot be checked in advance, and must not reach another row.
            let number = evaluator.graph.as_number(entry.node);
            Ok(Tensor::new(evaluator.graph.select_or(inside, number, f64::NAN), matrix.element))
        })
    }

    fn differences(&mut self, array: Tensor, shape: &[Id], written: &Expr) -> Checked<Tensor> {
        let shape = [&[self.graph.offset(shape[0], -1)], &shape[1..]].concat();
        let zero = self.graph.int(0);
        let has_a_row = self.graph.at_most(zero, shape[0]);
        let message = format!("`diff` needs an element, but `{written}` has none").replace("{ .. }", "..");
        self.expect(Class::Structure, message, has_a_row, &[]);
        // Each element is read twice, and so is not computed in place.
        self.scope.named.insert(array.node);
        self.tabulate(&shape, |evaluator, at| {
            let next = [&[evaluator.graph.offset(at[0], 1)], &at[1..]].concat();
            let (after, before) = (evaluator.part(array, &next), evaluator.part(array, at));
            Ok(Tensor::new(evaluator.graph.sub(after.node, before.node), join(array.element, Element::Int)))
        })
    }

    /// Written block by block, since finding an element's factors from its index would take a division.
    fn kronecker_product(&mut self, a: Tensor, b: Tensor, left: &[Id], right: &[Id]) -> Tensor {
        let (graph, axes) = (&mut self.graph, 0..left.len());
        let shape = Vec::from_iter(axes.clone().map(|axis| graph.mul(left[axis], right[axis])));
        let loops = Vec::from_iter(axes.clone().flat_map(|axis| [left[axis], right[axis]]));
        let product = graph.local(&shape);
        let body = graph.for_each(&loops, |graph, at| {
            let [block, within] = [0, 1].map(|side| Vec::from_iter(axes.clone().map(|axis| at[2 * axis + side])));
            let place = Vec::from_iter(axes.map(|axis| {
                let corner = graph.mul(block[axis], right[axis]);
                graph.add(corner, within[axis])
            }));
            let (scale, entry) = (graph.index(a.node, &block), graph.index(b.node, &within));
            let entry = graph.mul(scale, entry);
            graph.write(Write::Set, product, &place, entry)
        });
        Tensor::new(graph.results(&[product], body)[0], join(join(a.element, b.element), Element::Int))
    }

    /// Gives an array the declared axes in place of any that are products of dimensions, as `kron` makes. No data or
    /// variable has such an axis, so it could otherwise meet none. The extents are compared when data is bound.
    pub(super) fn name_product_axes(&mut self, array: Tensor, declared: &[Id]) -> Checked<Tensor> {
        let shape = self.graph.shape(array.node);
        let renamed = Vec::from_iter(shape.iter().copied().zip(declared.to_vec()).filter(|(own, new)| own != new));
        if shape.len() != declared.len() || renamed.is_empty() || !renamed.iter().all(|&(own, _)| self.is_product(own))
        {
            return Ok(array);
        }
        for (own, new) in renamed {
            let (own_text, new_text) = (self.axis_text(own), self.axis_text(new));
            let message = format!("an axis `{own_text}` is declared as `{new_text}`, but they are {{0}} and {{1}}");
            let are_equal = self.graph.equal(own, new);
            self.expect(Class::Structure, message, are_equal, &[own, new]);
        }
        self.tabulate(declared, |evaluator, at| Ok(evaluator.part(array, at)))
    }

    /// A product of axes, as the user would write it.
    pub(super) fn product_text(&self, product: Id) -> Option<String> {
        let factors = self.graph.as_op::<2>(product, Op::Mul)?.map(|factor| match self.axis_text(factor) {
            text if text.contains(['+', '-']) => format!("({text})"),
            text => text,
        });
        Some(factors.join(" * "))
    }

    pub(super) fn is_product(&self, axis: Id) -> bool {
        self.graph.linear_terms(axis).0.iter().any(|&(term, _)| self.product_text(term).is_some())
    }
}
