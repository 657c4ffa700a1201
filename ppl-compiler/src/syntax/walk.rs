//! Visits everything inside a block, for questions that need a look ahead.

use super::{Block, Branch, Expr, ExprKind, Loop, Statement};

/// A statement with the loops around it, or an expression.
pub enum Visit<'a, 'b> {
    Statement(&'a Statement, &'b [&'a Loop]),
    Expr(&'a Expr),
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

impl<'a, F: FnMut(Visit<'a, '_>)> Walker<'a, F> {
    fn block(&mut self, block: &'a Block) {
        block.statements.iter().for_each(|statement| self.statement(statement));
        block.value.iter().for_each(|value| self.expr(value));
    }

    fn statement(&mut self, statement: &'a Statement) {
        (self.visit)(Visit::Statement(statement, &self.loops));
        match statement {
            Statement::Let { value, .. } => self.expr(value),
            Statement::Sample(target, value) | Statement::Assign(target, _, value) => {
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
            Statement::Declare(_) | Statement::Broken(_) => {}
        }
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
            | ExprKind::Closure(_, inner)
            | ExprKind::Cast(inner, _) => self.expr(inner),
            ExprKind::Binary(_, left, right) | ExprKind::Index(left, right) | ExprKind::Repeat(left, right) => {
                self.expr(left);
                self.expr(right);
            }
            ExprKind::Call(_, items) | ExprKind::Method(_, items) | ExprKind::Array(items) | ExprKind::Tuple(items) => {
                items.iter().for_each(|item| self.expr(item));
            }
            ExprKind::Range { start, end, .. } => start.iter().chain(end).for_each(|e| self.expr(e)),
            ExprKind::If(branch) => self.branch(branch),
            ExprKind::Block(block) => self.block(block),
            ExprKind::Real(_) | ExprKind::Int(_) | ExprKind::Bool(_) | ExprKind::Name(_) | ExprKind::Path(_) => {}
        }
    }
}
