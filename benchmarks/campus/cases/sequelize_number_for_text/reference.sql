SELECT `InvoiceID`, `Amount`, `Status` FROM `invoice` AS `Invoice` WHERE `Invoice`.`Receipt` = '5700007';
