import pytest

FACTS = {
    "car": "Our automobile is serviced every spring by the dealer",
    "db": "The staging database is wiped and reseeded every night",
    "money": "Invoices are rounded to whole cents before tax is added",
    "fonts": "Headings are set in a serif typeface",
    "zh": "部署之前必须先运行数据库迁移",
}


@pytest.fixture
def facts(put):
    for name, fact in FACTS.items():
        put(f"topics/n-{name}", f"- [stated] {fact}\n")
