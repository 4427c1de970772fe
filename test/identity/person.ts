// A person with a browser of their own, who signs in wherever a page asks and agrees to what it offers.
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { browser } from '../apps/chromium.js';
import { PASSWORD } from '../gitea/server.js';

const NAME = 'input#username, input#user_name';
const MAX_PAGES = 10;

export class Person {
  private constructor(
    readonly username: string,
    readonly page: Page,
  ) {}

  /** No page may need a script. The test fails if one reaches beyond loopback. */
  static async named(username: string): Promise<Person> {
    const context = await browser.newContext({ javaScriptEnabled: false, ignoreHTTPSErrors: true });
    context.setDefaultTimeout(30_000);
    const outside: string[] = [];
    await context.route(
      ({ hostname }) => !['127.0.0.1', 'localhost'].includes(hostname),
      (route) => {
        outside.push(route.request().url());
        return route.abort();
      },
    );
    // The providers' styles and fonts take longer than all else.
    await context.route(/^http:\/\/127\.0\.0\.1:\d+\/(assets|avatars|resources)\//, (route) => route.abort());
    onTestFinished(async () => {
      await context.close();
      expect(outside).toEqual([]);
    });
    return new Person(username, await context.newPage());
  }

  /** Opens a URL, and goes on until a page asks for nothing more. Gives that page's text. */
  async follow(url: string): Promise<string> {
    await this.page.goto(url);
    return this.goOn();
  }

  async goOn(): Promise<string> {
    for (let pages = 0; pages < MAX_PAGES; pages++) if (!(await this.step())) return this.text();
    throw new Error(`The pages never end. The last is ${this.page.url()}:\n${await this.text()}`);
  }

  /** Answers the present page. False if it asks for nothing. */
  async step(): Promise<boolean> {
    const { page } = this;
    if (await page.locator(NAME).count()) {
      await page.fill(NAME, this.username);
      await page.fill('input#password', PASSWORD);
      await this.press(/^Sign In$/i);
      return true;
    }
    const name = /^(Allow|Authorize Application|Connect \w+)$/;
    if (page.url().match(/\/account(\?|$)/) || !(await this.button(name).count())) return false;
    await this.press(name);
    return true;
  }

  /** Presses a button, and waits for the page that it leads to. */
  async press(name: string | RegExp): Promise<void> {
    await Promise.all([this.page.waitForEvent('load'), this.button(name).click()]);
  }

  text(): Promise<string> {
    return this.page.innerText('body');
  }

  private button(name: string | RegExp): Locator {
    return this.page.getByRole('button', { name });
  }
}
