// One Chromium for a test file.
import { afterAll } from 'vitest';
import { launchChromium } from './launch-chromium.js';

export const browser = await launchChromium();
afterAll(() => browser.close());
