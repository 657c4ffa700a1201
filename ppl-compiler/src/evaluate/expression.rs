//! Evaluates expressions: names, operators and literals.

use proc_macro2::{Ident, TokenStream};
use quote::ToTokens;

use super::scope::Origin;
use super::{Checked, Evaluator, Host, Stop, all};
use crate::diagnostics::{Place, suggestion};
use crate::ir::{Buffer, Id, Kind, Op, Type};
use crate::model::{Callee, Element, Tensor, Value, join};
use crate::syntax::{Binary, Expr, ExprKind, is_in_capitals, text};

impl<'a, H: Host<'a>> Evaluator<'a, H> {
    pub fn evaluate(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        self.effort.evaluations += 1;
        self.within_limits(None, expr.place)?;
        self.effort.expression_depth += 1;
        let value = self.evaluate_kind(expr);
        self.effort.expression_depth -= 1;
        if let Ok(Value::Tensor(tensor)) = value {
            self.within_limits(Some(tensor.node), expr.place)?;
        }
        value
    }

    pub fn evaluate_tensor(&mut self, expr: &'a Expr) -> Checked<Tensor> {
        let value = self.evaluate(expr)?;
        self.tensor(value, expr.place)
    }

    pub(super) fn evaluate_integer(&mut self, expr: &'a Expr, role: &str) -> Checked<Id> {
        let tensor = self.evaluate_tensor(expr)?;
        self.integer(tensor, expr.place, role)
    }

    pub(super) fn evaluate_condition(&mut self, expr: &'a Expr) -> Checked<Id> {
        let tensor = self.evaluate_tensor(expr)?;
        self.condition(tensor, expr.place)
    }

    pub(super) fn condition(&mut self, tensor: Tensor, place: Place) -> Checked<Id> {
        if self.graph.ty(tensor.node) == Type::Bool {
            return Ok(tensor.node);
        }
        let found = self.describe(tensor);
        let hint = match tensor.element {
            Element::Bool => "; an array of them chooses between values, so put statements in a loop over its elements",
            Element::Int | Element::Index(_) => "; compare it, as in `x == 1`",
            _ => "",
        };
        self.fail(place, format!("a condition is a `bool`, but this is `{found}`{hint}"))
    }

    fn evaluate_kind(&mut self, expr: &'a Expr) -> Checked<Value<'a>> {
        let place = expr.place;
        let tensor = match &expr.kind {
            ExprKind::Real(value) => Tensor::real(self.graph.real(*value)),
            ExprKind::Int(value) => Tensor::new(self.graph.int(*value), Element::Int),
            ExprKind::Bool(value) => Tensor::new(self.graph.bool(*value), Element::Bool),
            ExprKind::Name(name) => return self.look_up(name, &[]),
            ExprKind::Path(path) => self.path(path, place)?,
            ExprKind::Negate(operand) => self.negate(operand)?,
            ExprKind::Not(operand) => {
                let operand = self.evaluate_tensor(operand)?;
                self.logic(Op::Not, &[operand], place)?
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, place)?,
            ExprKind::Call(name, arguments) => return self.call(name, arguments, place),
            ExprKind::Imported(module, name, arguments) => {
                let definition = self.imported(module, name)?;
                return self.call_item(Callee { definition, library: false, place }, arguments);
            }
            ExprKind::Field(..) if let Some((variable, name)) = self.dotted_variable(expr) => {
                return self.read(variable, name, &[]);
            }
            ExprKind::Method(name, arguments) => return self.method(name, arguments, place),
            ExprKind::Field(inner, field) => match (self.evaluate(inner)?, text(field).as_str()) {
                (Value::Range(start, _), "start") => Tensor::real(start),
                (Value::Range(_, end), "end") => Tensor::real(end),
                (Value::Distribution(distribution), _) => return self.argument_of(&distribution, inner, field),
                _ => return self.unknown_field(inner, field),
            },
            ExprKind::Keyword(..) => return self.fail(place, "arguments are positional; leave out the name and `=`"),
            ExprKind::Tuple(parts) => return self.tuple(parts),
            ExprKind::Part(tuple, position) => return self.tuple_part(tuple, *position, place),
            ExprKind::Index(..) => self.indexed(expr)?,
            ExprKind::Range { start, end, .. } => {
                let mut side = |side: &'a Option<Box<Expr>>, open: f64| match side {
                    Some(side) => self.evaluate_tensor(side).map(|t| self.typed(t.node, Element::Real).node),
                    None => Ok(self.graph.real(open)),
                };
                let (start, end) = (side(start, f64::NEG_INFINITY), side(end, f64::INFINITY));
                return Ok(Value::Range(start?, end?));
            }
            ExprKind::Array(items) => {
                let values = all(items.iter().map(|item| self.evaluate(item)))?;
                if values.iter().any(|value| matches!(value, Value::Distribution(_))) {
                    return self.list_of_distributions(values, items);
                }
                self.array_literal(values, items)?
            }
            ExprKind::Repeat(item, extent) => {
                let (item, extent) = (self.evaluate_tensor(item), self.evaluate_size(extent));
                let item = item?;
                self.tabulate(&[extent?], |_, _| Ok(item))?
            }
            ExprKind::Closure(..) => {
                return self.fail(place, "a closure goes in `array(..)`, `sum(..)`, `Mixture(..)` or a solver, and only that of `ode` has two parameters");
            }
            ExprKind::Cast(operand, ty) => self.cast(operand, ty)?,
            ExprKind::If(branch) => return self.if_expression(branch, place),
            ExprKind::Block(block) => return self.block_value(block),
        };
        Ok(tensor.into())
    }

    /// `at` holds the range of each leading index that will be read of the result.
    pub(super) fn look_up(&mut self, name: &Ident, at: &[(Id, Id)]) -> Checked<Value<'a>> {
        let key = text(name);
        if let Some(binding) = self.scope.bindings.iter().rfind(|binding| binding.name == key) {
            return binding.value.clone().ok_or(Stop::Reported);
        }
        let in_model = matches!(self.scope.origin, Origin::Model);
        if let Some(variable) = self.variable(&key) {
            return self.read(variable, name, at);
        }
        if in_model && let Some(position) = self.host.data_named(&key) {
            return Ok(self.read_data(position).into());
        }
        match key.as_str() {
            "PI" if self.in_library() => return Ok(Tensor::real(self.graph.real(std::f64::consts::PI)).into()),
            "INFINITY" if self.in_library() => return Ok(Tensor::real(self.graph.real(f64::INFINITY)).into()),
            "NAN" if self.in_library() => return Ok(Tensor::real(self.graph.real(f64::NAN)).into()),
            _ => {}
        }
        if is_in_capitals(&key) && !self.in_library() {
            return self.constant(name.to_token_stream(), name.into()).map(Value::from);
        }
        let mut known: Vec<&str> = self.scope.bindings.iter().map(|binding| binding.name.as_str()).collect();
        let of_model = self.host.data().iter().map(|data| data.name.as_str());
        let of_model: Vec<&str> = of_model.chain(self.host.variables().map(|variable| variable.name)).collect();
        let hint = if self.definition(&key).is_some() {
            format!("; call it: `{key}(..)`")
        } else if !in_model && of_model.contains(&key.as_str()) {
            "; pass it as an argument".to_owned()
        } else {
            let prefix = self.instance().prefix;
            let visible = of_model.iter().filter_map(|name| name.strip_prefix(&prefix));
            known.extend(visible.filter(|name| in_model || self.variable(name).is_some()));
            suggestion(&key, known)
        };
        self.fail(name, format!("unknown name `{key}`{hint}"))
    }

    pub(super) fn read_data(&mut self, position: usize) -> Tensor {
        self.used_data.insert(position);
        let data = &self.host.data()[position];
        let tensor = Tensor { node: data.buffer, element: data.element, optional: data.optional };
        self.part(tensor, &[])
    }

    fn path(&mut self, path: &syn::Path, place: Place) -> Checked<Tensor> {
        let segments: Vec<String> = path.segments.iter().map(|segment| text(&segment.ident)).collect();
        // Known infinities let a bound drop out of its transform at compile time.
        match segments.join("::").as_str() {
            "f64::INFINITY" => Ok(Tensor::real(self.graph.real(f64::INFINITY))),
            "f64::NEG_INFINITY" => Ok(Tensor::real(self.graph.real(f64::NEG_INFINITY))),
            _ => self.constant(path.to_token_stream(), place),
        }
    }

    /// A Rust constant travels as one more item of data, so that every backend can read it.
    fn constant(&mut self, written: TokenStream, place: Place) -> Checked<Tensor> {
        let Some(tokens) = self.home().constant(written.clone()) else {
            return self.fail(place, format!("`{written}` has no value here: nothing gives it one, or not yet"));
        };
        let constants = &mut self.tables.links.constants;
        let known = constants.iter().position(|other| other.to_string() == tokens.to_string());
        let position = known.unwrap_or_else(|| {
            constants.push(tokens);
            constants.len() - 1
        });
        let buffer = self.graph.buffer(Buffer::Data(self.host.data().len() + position), &[]);
        Ok(Tensor::new(self.graph.index(buffer, &[]), Element::Constant))
    }

    fn negate(&mut self, operand: &'a Expr) -> Checked<Tensor> {
        let tensor = self.evaluate_tensor(operand)?;
        self.elementwise(&[tensor], operand.place, |evaluator, x| {
            let node = evaluator.graph.neg(x[0].node);
            Ok(evaluator.typed(node, join(x[0].element, Element::Int)))
        })
    }

    fn binary(&mut self, operator: Binary, left: &'a Expr, right: &'a Expr, place: Place) -> Checked<Tensor> {
        let left = self.evaluate_tensor(left);
        let right = match (operator, &left) {
            // As in Rust, the right side is only evaluated where it matters.
            (Binary::And | Binary::Or, Ok(left)) if self.graph.ty(left.node) == Type::Bool => {
                let reached = if operator == Binary::And { left.node } else { self.graph.not(left.node) };
                if self.in_library() && self.graph.as_bool(reached) == Some(false) {
                    return Ok(*left);
                }
                self.in_branch(reached, right.place, |evaluator| {
                    evaluator.sealing(|inner| inner.evaluate_tensor(right))
                })
            }
            _ => self.evaluate_tensor(right),
        };
        self.operate(operator, left?, right?, place)
    }

    pub(super) fn operate(&mut self, operator: Binary, a: Tensor, b: Tensor, place: Place) -> Checked<Tensor> {
        match operator {
            Binary::And => return self.logic(Op::And, &[a, b], place),
            Binary::Or => return self.logic(Op::Or, &[a, b], place),
            Binary::Mul => self.refuse_matrix_product(a, b, place)?,
            _ => {}
        }
        self.elementwise(&[a, b], place, |evaluator, operands| {
            let (a, b) = (operands[0].node, operands[1].node);
            let number = join(join(operands[0].element, operands[1].element), Element::Int);
            let graph = &mut evaluator.graph;
            let (node, element) = match operator {
                Binary::Add => (graph.add(a, b), number),
                Binary::Sub => (graph.sub(a, b), number),
                Binary::Mul => (graph.mul(a, b), number),
                Binary::Div => (graph.div(a, b), Element::Real),
                Binary::Rem => (evaluator.divide("remainder", operands, place)?, number),
                Binary::Less => (graph.less(a, b), Element::Bool),
                Binary::Greater => (graph.less(b, a), Element::Bool),
                Binary::LessEqual => (graph.at_most(a, b), Element::Bool),
                Binary::GreaterEqual => (graph.at_most(b, a), Element::Bool),
                Binary::Equal => (graph.equal(a, b), Element::Bool),
                _ => {
                    let equal = graph.equal(a, b);
                    (graph.not(equal), Element::Bool)
                }
            };
            Ok(evaluator.typed(node, element))
        })
    }

    /// Explains a `*` whose operands fit only a product of linear algebra.
    fn refuse_matrix_product(&mut self, a: Tensor, b: Tensor, place: Place) -> Checked<()> {
        let (left, right) = (self.graph.shape(a.node), self.graph.shape(b.node));
        let product = match (&left[..], &right[..]) {
            ([_, inner], [other]) if inner == other => "matvec(matrix, vector)",
            ([inner], [other, _]) if inner == other => "matvec(transpose(matrix), vector)",
            ([other], [_, inner]) if inner == other => "matvec(matrix, vector)",
            ([_, inner], [other, _]) if inner == other && left != right => "matmul(a, b)",
            _ => return Ok(()),
        };
        let (a, b) = (self.describe(a), self.describe(b));
        self.fail(place, format!("`*` works element by element, so it cannot take `{a}` and `{b}`; write `{product}`"))
    }

    fn logic(&mut self, op: Op, operands: &[Tensor], place: Place) -> Checked<Tensor> {
        if let Some(&other) = operands.iter().find(|operand| operand.element != Element::Bool) {
            let found = self.describe(other);
            return self.fail(place, format!("`!`, `&&` and `||` take `bool`, not `{found}`"));
        }
        self.elementwise(operands, place, |evaluator, operands| {
            let nodes: Vec<Id> = operands.iter().map(|operand| operand.node).collect();
            Ok(Tensor::new(evaluator.graph.op(op, &nodes), Element::Bool))
        })
    }

    fn cast(&mut self, operand: &'a Expr, ty: &Ident) -> Checked<Tensor> {
        let tensor = self.evaluate_tensor(operand)?;
        let element = match text(ty).as_str() {
            "f64" => Element::Real,
            "i64" | "usize" => Element::Int,
            _ => return self.fail(ty, "a cast is to `f64`, `i64` or `usize`"),
        };
        self.elementwise(&[tensor], operand.place, |evaluator, x| {
            let fraction = element == Element::Int && evaluator.graph.ty(x[0].node) == Type::Real;
            let node = if fraction { evaluator.call_library("trunc", &[x[0].node], operand.place)? } else { x[0].node };
            Ok(evaluator.typed(node, element))
        })
    }

    fn array_literal(&mut self, values: Vec<Value<'a>>, exprs: &'a [Expr]) -> Checked<Tensor> {
        let items = all(values.into_iter().zip(exprs).map(|(value, expr)| self.tensor(value, expr.place)))?;
        let shape = self.graph.shape(items[0].node);
        for (item, expr) in items.iter().zip(exprs) {
            if self.graph.shape(item.node) != shape {
                let (first, other) = (self.describe(items[0]), self.describe(*item));
                return self.fail(expr.place, format!("the first element is `{first}`, but this is `{other}`"));
            }
        }
        let element = items.iter().map(|item| item.element).fold(items[0].element, join);
        let extents: Option<Vec<i64>> = shape.iter().map(|&extent| self.graph.as_int(extent)).collect();
        let is_list = |item: &Tensor| shape.is_empty() || matches!(self.graph.kind(item.node), Kind::List(_));
        let count = items.len() as i64;
        if let Some(extents) = extents.filter(|_| items.iter().all(is_list)) {
            let mut elements = Vec::new();
            for item in &items {
                match shape.is_empty() {
                    true => elements.push(self.graph.as_number(item.node)),
                    false => elements.extend(self.graph.arguments(item.node)),
                }
            }
            let list = self.graph.make(Kind::List([vec![count], extents].concat()), elements);
            return Ok(Tensor::new(list, element));
        }
        let shape = [vec![self.graph.int(count)], shape].concat();
        self.tabulate(&shape, |evaluator, at| {
            let mut chosen = evaluator.part(items[0], &at[1..]).node;
            for (row, &item) in items.iter().enumerate().skip(1) {
                let (row, item) = (evaluator.graph.int(row as i64), evaluator.part(item, &at[1..]));
                let here = evaluator.graph.equal(at[0], row);
                chosen = evaluator.graph.select(here, item.node, chosen);
            }
            Ok(Tensor::new(chosen, element))
        })
    }
}
