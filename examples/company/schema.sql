create table customers (
  id integer generated always as identity primary key,
  name text not null,
  country text not null
);

create table orders (
  id integer generated always as identity primary key,
  customer_id integer not null references customers on delete cascade,
  placed date not null,
  euros numeric(10, 2) not null
);

insert into customers (name, country)
select 'Customer ' || n, (array['DE', 'FR', 'NL'])[n % 3 + 1] from generate_series(1, 45) as n;

insert into orders (customer_id, placed, euros)
select id, date '2030-01-01' + id, id * 10.10 from customers;
