import { describe, expect, test } from 'vitest';
import { masker } from './support.js';

const mask = await masker('email', 'card', 'iban');

describe.each([
  {
    rule: 'email',
    found: [
      'a@example.com',
      "first.o'last+tag@mail.example.co.uk",
      'A_B@EXAMPLE.COM',
      'josé@bücher.example',
      '用户@例子.广告',
      'a@xn--bcher-kva.xn--p1ai',
      '12345@163.example',
      '"a b"@example.com',
    ],
    left: [
      'git@example.com:team/app.git',
      'deploy@example.com:/srv',
      'https://user@example.com/app',
      'pkg@1.2.3',
      'pkg@1.0.0-beta.rc',
      '@scope/pkg@latest',
      'icon@2x.png',
      '+@pytest.fixture',
      '\\n@pytest.fixture',
    ],
  },
  {
    rule: 'card',
    found: [
      '4111111111111111',
      '4242 4242 4242 4242',
      '5555-5555-5555-4444',
      '2223003122003222',
      '3782 822463 10005',
      '378282246310005',
      '30569309025904',
      '6011111111111117',
      '3566002020360505',
      '6205 5000 0000 0000 004',
      '4222222222222',
    ],
    left: [
      '4111111111111112',
      '1700000000004',
      '1111111111111117',
      '411111111111111118',
      '0.4111111111111111',
      '4111111111111111.5',
      'ab4111111111111111cd',
      '41111111-1111-1111-8111-111111111111',
    ],
  },
  {
    rule: 'iban',
    found: [
      'DE89370400440532013000',
      'DE89 3704 0044 0532 0130 00',
      'GB82 WEST 1234 5698 7654 32',
      'gb82west12345698765432',
      'NO93-8601-1117-947',
      'FR14 2004 1010 0505 0001 3M02 606',
    ],
    left: [
      'DE88370400440532013000',
      'DE893704004405320130001',
      'XDE89370400440532013000',
      'ZZ89370400440532013000',
    ],
  },
])('$rule', ({ found, left }) => {
  test.each(found)('finds %s', (value) => {
    expect(mask(`${value}, '${value}' or\\n${value}.`)).toBe("#, '#' or\\n#.");
  });

  test.each(left)('leaves %s', (text) => expect(mask(text)).toBe(text));
});

test.each([
  ['请联系a@example.com获取', '请联系#获取'],
  ['\x1b[1;32ma@example.com', '\x1b[1;32m#'],
  ['https://example.com,a@example.com', 'https://example.com,#'],
  ['smtp://a@example.com:pw@mail', 'smtp://#:pw@mail'],
  ['4111 1111 1111 1111 123 12/30', '# 123 12/30'],
  ['BE68 5390 0754 7034 BANK', '# BANK'],
])('finds the ends of the match in %j', (text, masked) => {
  expect(mask(text)).toBe(masked);
});
