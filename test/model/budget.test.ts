import { expect, test } from 'vitest';
import { Budget } from '../../core/model/budget.js';

test('a budget refuses what would pass its total or an owner’s limit, and counts nothing for it', () => {
  const budget = new Budget(10, 6);
  expect([budget.tryAdd(6, 'a'), budget.tryAdd(1, 'a')]).toEqual([true, false]);
  expect([budget.tryAdd(5, 'b'), budget.tryAdd(4, 'b')]).toEqual([false, true]);
  expect([budget.used, budget.usedBy('a'), budget.usedBy('b')]).toEqual([10, 6, 4]);
});

test('an owner gives back no more than it holds, and is forgotten once it holds nothing', () => {
  const budget = new Budget(10);
  budget.add(30, 'a');
  budget.set(4, 'b');
  budget.add(-50, 'a');
  expect([budget.used, [...budget.byOwner]]).toEqual([4, [['b', 4]]]);
});
