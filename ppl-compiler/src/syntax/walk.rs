//! Visits everything inside a block, for questions that need a look ahead.

use proc_macro2::Ident;

use super::{Block, Body, Branch, Definition, Expr, ExprKind, Loop, Statement, Type};

/// A statement with the loops around it, or an expression.
pub enum Visit<'a, 'b> {
    Statement(&'a Statement, &'b [&'a Loop]),
    Expr(&'a Expr),
}

impl<'a> Visit<'a, '_> {
    /// The name that it is, if it is one.
    pub fn name(&self) -> Option<&'a Ident> {
        if let Visit::Expr(expr) = *self { expr.name() } else { None }
    }

    /// The locals that it introduces: those of a `let`, a `for` or a closure.
    pub fn bound_names(&self) -> Vec<&'a Ident> {
        match *self {
            Visit::Statement(Statement::Let { pattern, .. }, _) => pattern.names().iter().map(|own| own.0).collect(),
            Visit::Statement(Statement::For(repeat), _) => vec![&repeat.variable],
            Visit::Expr(Expr { kind: ExprKind::Closure(variable, _), .. }) => vec![variable],
            _ => Vec::new(),
        }
    }
}

struct Walker<'a, F> {
    loops: Vec<&'a Loop>,
    visit: F,
}

impl Block {
    pub fn walk<'a>(&'a self, visit: impl FnMut(Visit<'a, '_>)) {
        Walker { loops: Vec::new(), visit }.block(self);
    }
}

impl Expr {
    pub fn walk<'a>(&'a self, visit: impl FnMut(Visit<'a, '_>)) {
        Walker { loops: Vec::new(), visit }.expr(self);
    }
}

impl Definition {
    pub fn walk<'a>(&'a self, visit: impl FnMut(Visit<'a, '_>)) {
        let mut walker = Walker { loops: Vec::new(), visit };
        self.parameters.iter().map(|parameter| &parameter.ty).chain(&self.result).for_each(|ty| walker.ty(ty));
        match &self.body {
            Body::Function(block) | Body::Submodel(block) => walker.block(block),
            Body::Distribution(body) => {
                body.shared.iter().for_each(|statement| walker.statement(statement));
                body.requirements.iter().chain(&body.support).for_each(|expr| walker.expr(expr));
                body.methods.iter().for_each(|method| walker.block(&method.body));
            }
            Body::Primitive(partials) => partials.iter().flatten().for_each(|expr| walker.expr(expr)),
            Body::Random | Body::External(_) => {}
        }
    }
}

impl<'a, F: FnMut(Visit<'a, '_>)> Walker<'a, F> {
    fn block(&mut self, block: &'a Block) {
        block.statements.iter().for_each(|statement| self.statement(statement));
        block.value.iter().for_each(|value| self.expr(value));
    }

    fn statement(&mut self, statement: &'a Statement) {
        (self.visit)(Visit::Statement(statement, &self.loops));
        match statement {
            Statement::Let { ty, value, .. } => {
                ty.iter().for_each(|ty| self.ty(ty));
                self.expr(value);
            }
            Statement::Sample(target, value) | Statement::Assign(target, _, value) => {
                target.ty.iter().for_each(|ty| self.ty(ty));
                let arguments = target.attributes.iter().flat_map(|attribute| &attribute.arguments);
                arguments.chain(&target.indices).chain([value]).for_each(|expr| self.expr(expr));
            }
            Statement::For(repeat) => {
                self.expr(&repeat.range);
                self.loops.push(repeat);
                self.block(&repeat.body);
                self.loops.pop();
            }
            Statement::If(branch) => self.branch(branch),
            Statement::Declare(target) => target.ty.iter().for_each(|ty| self.ty(ty)),
            Statement::Tuned(attribute, inner) => {
                attribute.arguments.iter().for_each(|option| self.expr(option));
                self.statement(inner);
            }
            Statement::Require(require) => {
                [&require.condition].into_iter().chain(&require.numbers).for_each(|e| self.expr(e))
            }
            Statement::Broken(_) => {}
        }
    }

    fn ty(&mut self, ty: &'a Type) {
        ty.axes.iter().for_each(|axis| self.expr(axis));
        ty.parts.iter().for_each(|part| self.ty(part));
    }

    fn branch(&mut self, branch: &'a Branch) {
        self.expr(&branch.condition);
        self.block(&branch.then);
        branch.otherwise.iter().for_each(|block| self.block(block));
    }

    fn expr(&mut self, expr: &'a Expr) {
        (self.visit)(Visit::Expr(expr));
        match &expr.kind {
            ExprKind::Negate(inner)
            | ExprKind::Not(inner)
            | ExprKind::Field(inner, _)
            | ExprKind::Part(inner, _)
            | ExprKind::Keyword(_, inner)
            | ExprKind::Closure(_, inner)
            | ExprKind::Cast(inner, _) => self.expr(inner),
            ExprKind::Binary(_, left, right) | ExprKind::Index(left, right) | ExprKind::Repeat(left, right) => {
                self.expr(left);
                self.expr(right);
            }
            ExprKind::Call(_, items)
            | ExprKind::Imported(_, _, items)
            | ExprKind::Method(_, items)
            | ExprKind::Array(items)
            | ExprKind::Tuple(items) => {
                items.iter().for_each(|item| self.expr(item));
            }
            ExprKind::Range { start, end, .. } => start.iter().chain(end).for_each(|e| self.expr(e)),
            ExprKind::If(branch) => self.branch(branch),
            ExprKind::Block(block) => self.block(block),
            ExprKind::Real(_) | ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Name(_) | ExprKind::Path(_) => {}
        }
    }
}
